import { readFileSync } from 'node:fs';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { answer, eventually, expect, question, Tab, test as base } from '../control/user.js';
import { fromRoot } from '../support/paths.js';
import { ADD_NOTE, addRecipes, fileOf, Notes, recipesOf, tidily, tool, writeFile } from './support.js';

const test = tidily(base);

test('nothing is stored without the click, which sees plain words and then what changes', async ({
  launch,
  home,
  newSite,
  openPanel,
}) => {
  const [browser, site] = [await launch({ trustCli: false }), await newSite({ remote: true })];
  const [panel, agent, notes] = [await openPanel(browser, 'recipes'), await home.connect(), new Notes(site)];
  const add = (...tools) => home.cli('recipe', 'add', writeFile(home, fileOf(site, ...tools)));

  let adding = add(
    ADD_NOTE,
    tool('anything', [
      { do: 'goto', value: '/{{path}}' },
      { do: 'click', target: '{{what}}' },
    ]),
  );
  for (const words of [site.origin, 'fill textbox "Title" with "{{title}}"', '"heading": what is read in step 4']) {
    await expect(question(panel)).toContainText(words);
  }
  await expect(question(panel)).toContainText(/Step 1 lets its caller choose any page.*Step 2 .* any element/);
  await answer(panel, 'Deny');
  expect([(await adding).code, await recipesOf(home, site)]).toEqual([1, []]);
  await expect(panel.view).toContainText('No recipes yet');

  adding = add(ADD_NOTE);
  await answer(panel, 'Save');
  expect(await adding).toMatchObject({ code: 0, stderr: expect.stringContaining(`sites allow ${site.origin}`) });
  expect([await agent.names(site), (await home.cli('recipe', 'export', site.origin)).code]).toEqual([[], 1]);

  adding = add({ ...ADD_NOTE, steps: ADD_NOTE.steps.with(3, { do: 'read', target: 'css=p', as: 'banner' }) });
  await expect(question(panel).locator('del').first()).toContainText('read css=h1');
  await expect(question(panel).locator('ins').first()).toContainText('read css=p');
  await answer(panel, 'Save and allow site');
  await adding;
  expect((await agent.run(site, 'add_note', { title: 'a' })).structuredContent.banner).toBe('Private banner');

  const granting = home.cli('sites', 'control', site.origin);
  await answer(panel, 'Give control');
  await granting;
  const tab = new Tab(agent, (await agent.call('open_page', { url: site.origin })).structuredContent.tab);
  const save = (own) => tab.call('save_tool', tool(own, [{ do: 'read', target: 'css=table', as: 'notes' }]));
  let saving = save('vague');
  await answer(panel, 'Deny');
  expect([(await saving).text, await agent.names(site)]).toEqual([expect.stringContaining('declined'), ['add_note']]);
  expect((await save('vague')).text).toContain('Do not ask again');
  saving = save('titles');
  await expect(question(panel)).toContainText('test-client');
  await answer(panel, 'Save');
  const [, name] = /Saved as "(.*?)"/.exec((await saving).text);

  adding = add(tool('slow', [ADD_NOTE.steps[0], { do: 'wait', value: 'Never' }]));
  await answer(panel, 'Save');
  await adding;
  const lost = await agent.run(site, 'slow', {}, { onprogress: () => void browser.stopWorker() });
  expect(lost.text).toMatch(/outcome is unknown.*Step 1 was done\. Step 2 and those after it may/);
  await agent.run(site, 'add_note', { title: 'b' });
  expect((await agent.call(name)).structuredContent.notes).toMatchObject([{ Title: 'a' }, { Title: 'b' }]);
  expect(notes.titles).toEqual(['a', 'b']);
});

test("it is ruled, stopped and logged like a site's own tool", async ({ chrome, agent, site, panel }) => {
  const notes = new Notes(site);
  const steps = ADD_NOTE.steps.toSpliced(2, 0, { do: 'fill', target: 'textbox "Key"', value: '{{word}}' });
  await addRecipes(
    chrome.home,
    site,
    tool('add_note', steps),
    tool('slow', [steps[0], { do: 'wait', value: 'Never' }]),
  );
  const { name } = await agent.tool(site, 'add_note');
  await chrome.home.cli('sites', 'ask', site.origin);
  const calling = agent.call(name, { title: 'Green', word: 'hunter2' });
  await expect(question(panel)).toContainText('add_note');
  expect(notes.titles).toEqual([]);
  await answer(panel, 'Allow once');
  expect([(await calling).isError, notes.last]).toMatchObject([undefined, { title: 'Green', key: 'hunter2' }]);
  await panel.go('Calls');
  await panel.pick('add_note');
  await expect(panel.details).toContainText(/Green.*••••/);
  await expect(panel.details).not.toContainText('hunter2');

  await chrome.home.cli('sites', 'allow', site.origin);
  const stopped = agent.run(site, 'slow');
  await panel.button('Stop').click();
  expect((await stopped).text).toContain('user has stopped');
  expect((await agent.call(name, { title: 'b', word: 'c' })).text).toMatch(/user has stopped.*did not run/);
  await panel.button('Resume').click();

  await chrome.home.cli('sites', 'block', site.origin);
  expect([await agent.names(site), (await agent.call(name, { title: 'b', word: 'c' })).isError]).toEqual([[], true]);
  expect(notes.titles).toEqual(['Green']);
});

test("the user's tab is read where it is, and never navigated", async ({ chrome, agent, site }) => {
  const notes = new Notes(site);
  const [, ...inPlace] = ADD_NOTE.steps;
  const draft = tool('draft', [{ do: 'read', target: 'textbox "Title"', as: 'draft' }]);
  await addRecipes(chrome.home, site, ADD_NOTE, tool('here', inPlace), draft);
  const page = await chrome.open(`${site.origin}/new`);
  await page.getByLabel('Title').fill('Half a thought');
  const read = await agent.run(site, 'draft');
  expect(read.structuredContent.draft).toBe('Half a thought');
  const tab = read._meta['tabmux/tab'];
  for (const own of ['add_note', 'here']) {
    const { name } = await agent.tool(site, own);
    await agent.call('call_tool', { name, arguments: { title: own }, tab });
  }
  expect([notes.titles, page.url()]).toEqual([['add_note', 'here'], `${site.origin}/new`]);
  await expect(page.getByLabel('Title')).toHaveValue('Half a thought');

  // Tabmux's own tab becomes the user's once they have looked at it.
  const own = chrome.context.pages().find((it) => it.url().endsWith('/note'));
  await own.bringToFront();
  await page.bringToFront();
  await agent.run(site, 'add_note', { title: 'Later' });
  await expect(own.getByRole('heading')).toHaveText('here');
});

test('the command adds, lists, exports and removes, and a wrong file loses nothing', async ({ chrome, site }) => {
  const { home } = chrome;
  const file = fileOf(site, ADD_NOTE, { ...ADD_NOTE, name: 'second' });
  const saved = `\ufeff// Mine\r\n${JSON.stringify(file, null, 2).replaceAll('\n', '\r\n')}`;
  expect((await home.cli('recipe', 'add', writeFile(home, saved))).code).toBe(0);
  const wrong = fileOf(site, { ...ADD_NOTE, description: 'New.' }, { ...ADD_NOTE, name: 'b', inputSchema: {} });
  expect(await home.cli('recipe', 'add', writeFile(home, wrong))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/tools\[1] "b": steps\[1].*{{title}} is not among/),
  });
  expect(JSON.parse((await home.cli('recipe', 'export', site.origin)).stdout)).toEqual(file);
  await home.cli('recipe', 'remove', site.origin, 'second');
  expect(await recipesOf(home, site)).toMatchObject([{ name: 'add_note', broken: null }]);
  await home.cli('recipe', 'remove', site.origin);
  expect([await recipesOf(home, site), (await home.cli('recipe', 'remove', site.origin)).code]).toEqual([[], 1]);

  const read = (path) => JSON.parse(readFileSync(fromRoot(path), 'utf8'));
  const validate = new AjvJsonSchemaValidator().getValidator(read('docs/recipe.schema.json'));
  expect(validate({ ...file, extra: 1 }).valid).toBe(false);
  for (const example of ['examples/recipes/gitea.json', 'examples/recipes/django-admin.json']) {
    expect(validate(read(example))).toMatchObject({ valid: true });
    expect((await home.cli('recipe', 'add', fromRoot(example), '--site', site.origin)).code).toBe(0);
  }
  expect(JSON.parse((await home.cli('lint', site.origin, '--json')).stdout)).toEqual([]);
});

test('an agent learns of an allowed site whose tab is closed', async ({ chrome, agent, site }) => {
  const register = () =>
    document.modelContext.registerTool({ name: 'list_zebras', description: 'Lists.', execute: () => 1 });
  const page = await chrome.open(site.page(register));
  await agent.tool(site, 'list_zebras');
  await page.close();
  const closed = async (name, args) => (await agent.call(name, args)).structuredContent.closed;
  await eventually(() => closed('find_tools', { query: 'zebra' })).toEqual({
    sites: [{ origin: site.origin, tools: 'list_zebras' }],
    notice: expect.stringContaining('open_page'),
  });
  expect((await closed('list_tabs')).sites).toContain(site.origin);
  await chrome.home.cli('sites', 'block', site.origin);
  expect(await closed('find_tools', { query: 'zebra' })).toBeUndefined();
});
