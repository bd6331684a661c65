// The Scripts view.
import { readFileSync } from 'node:fs';
import { eventually, expect, installFile, matching, offering, openFile, test, userscript } from './support.js';

const button = (within, name) => within.getByRole('button', { name, exact: true });
const review = (panel) => panel.getByRole('region', { name: 'Review' });
const editor = (panel) => panel.getByRole('textbox', { name: 'Script' });

async function type(panel, source) {
  await editor(panel).press('ControlOrMeta+a');
  await panel.keyboard.insertText(source);
}

test('a file is reviewed, installed with its site allowed, switched and deleted', async ({
  chrome,
  agent,
  newSite,
  scripts,
}) => {
  const site = await newSite({ remote: true });
  await chrome.open(site.page());
  const panel = await chrome.openPanel('scripts');
  const header = [
    matching(site),
    '@description <b>Greets</b>',
    '@grant GM_addStyle',
    '@grant GM_download',
    '@connect api.test',
  ];
  await openFile(panel, scripts.write(userscript('Greeter', header, offering('greet'))));
  await expect(review(panel).getByRole('definition')).toContainText([
    site.origin,
    'Its own',
    'GM_addStyle',
    'api.test',
  ]);
  await expect(review(panel).getByRole('paragraph')).toHaveText('<b>Greets</b>');
  await expect(review(panel)).toContainText('Line 6 @grant GM_download is not supported');
  await expect(editor(panel)).toContainText('registerTool');
  await expect(review(panel).getByRole('checkbox', { name: site.origin })).toBeChecked();
  expect(await scripts.list()).toEqual([]);

  await button(panel, 'Install').click();
  expect((await agent.run(site, 'greet')).text).toBe('greet');
  await panel.getByRole('checkbox', { name: 'Run Greeter' }).click();
  await eventually(() => agent.names(site)).toEqual([]);
  await panel.getByRole('checkbox', { name: 'Run Greeter' }).click();
  await agent.tool(site, 'greet');
  await button(panel, 'Delete Greeter').click();
  await expect(panel.getByText('No scripts yet')).toBeVisible();
  await eventually(() => agent.names(site)).toEqual([]);
  await button(panel, 'Undo').click();
  expect((await agent.run(site, 'greet')).text).toBe('greet');
});

test('the editor loads on demand, and a save is reviewed only if it asks for more', async ({
  chrome,
  agent,
  site,
  scripts,
}) => {
  await chrome.open(site.page());
  const panel = await chrome.openPanel('scripts');
  await expect(button(panel, 'New')).toBeVisible();
  expect(await panel.evaluate(() => 'TabmuxEditor' in window)).toBe(false);
  await button(panel, 'New').click();
  await type(panel, userscript('Draft', [matching(site)], offering('first')));
  await button(panel, 'Save').click();
  await button(panel, 'Install').click();
  await expect(review(panel)).toBeHidden();
  await agent.tool(site, 'first');

  await type(panel, userscript('Renamed', [matching(site)], offering('second')));
  await panel.keyboard.press('ControlOrMeta+s');
  await eventually(() => agent.names(site)).toEqual(['second']);

  await type(panel, userscript('Renamed', [matching(site), '@grant GM_setValue'], offering('third')));
  await button(panel, 'Save').click();
  await expect(review(panel)).toContainText('asks for more');
  await button(panel, 'Cancel').click();
  await expect(review(panel)).toBeHidden();
  await expect(editor(panel)).toContainText('third');
  expect(await scripts.list()).toMatchObject([{ name: 'Renamed', grants: [] }]);
});

test('a .user.js link leads to the review, and an update to another', async ({ chrome, agent, site, scripts }) => {
  const publish = (version) => {
    const header = [matching(site), `@version ${version}`, `@updateURL ${site.origin}/a.meta.js`];
    site.file('/a.meta.js', 'text/plain', userscript('Linked', header, ''));
    const headers = { 'content-security-policy': "default-src 'none'; sandbox" };
    return site.file(
      '/a.user.js',
      'text/plain',
      userscript('Linked', header, offering('version', `'${version}'`)),
      headers,
    );
  };
  const url = site.page(null, { body: `<a href="${publish('1.9')}">Get it</a>` });
  await chrome.open(url);
  const tab = await chrome.open(url);
  await tab.getByRole('link').click({ noWaitAfter: true });
  await button(tab, 'Install').click();
  expect((await agent.run(site, 'version')).text).toBe('1.9');

  await button(tab, 'Update Linked').click();
  await expect(tab.getByRole('status')).toHaveText('Linked is up to date');
  publish('1.10');
  await button(tab, 'Update Linked').click();
  await button(tab, 'Install').click();
  await eventually(async () => (await agent.run(site, 'version')).text).toBe('1.10');
  expect(await scripts.list()).toHaveLength(1);
});

test('a URL that is not a script gets its reason', async ({ chrome, site, scripts }) => {
  const panel = await chrome.openPanel('scripts');
  const field = panel.getByRole('textbox', { name: 'Install from a URL' });
  await field.fill(site.page());
  await field.press('Enter');
  await expect(panel.getByText('This is not a userscript')).toBeVisible();
  await field.fill(site.file('/a.js', 'text/plain', userscript('Typed', [matching(site)], '')));
  await field.press('Enter');
  await button(panel, 'Install').click();
  await eventually(() => scripts.list()).toMatchObject([{ name: 'Typed' }]);
});

test('an export brings back a script, and has its values only if the user asks', async ({ chrome, site, scripts }) => {
  const header = [matching(site), '@grant GM_getValue', '@grant GM_setValue'];
  await scripts.add(
    userscript('Counter', header, async () => {
      await GM.setValue('runs', GM_getValue('runs', 0) + 1);
      document.title = `Run ${GM_getValue('runs')}`;
    }),
  );
  const page = await chrome.open(site.page());
  await expect(page).toHaveTitle('Run 1');
  const panel = await chrome.openPanel('scripts');
  const exported = async () => {
    const [download] = await Promise.all([panel.waitForEvent('download'), button(panel, 'Export all scripts').click()]);
    return readFileSync(await download.path());
  };
  expect(JSON.parse(await exported()).userscripts.map(({ values }) => values)).toEqual([{}]);
  await panel.getByRole('checkbox', { name: 'Export stored values too' }).check();
  const buffer = await exported();
  expect(JSON.parse(buffer)).toMatchObject({ version: 1, userscripts: [{ disabled: false, values: { runs: 1 } }] });
  await scripts.removeAll();
  await openFile(panel, { name: 'Backup.JSON', mimeType: 'application/json', buffer });
  await button(panel, 'Install').click();
  await expect(page).toHaveTitle('Run 2');
});

for (const grant of ['none', 'GM_info']) {
  test(`with @grant ${grant}, a tool is known by its script`, async ({ chrome, agent, site, scripts }) => {
    await scripts.add(userscript('Greeter', [matching(site), `@grant ${grant}`], offering('greet')));
    await chrome.open(site.page());
    const panel = await chrome.openPanel(`tools/${(await agent.tool(site, 'greet')).name}`);
    await expect(panel.getByText('userscript: Greeter')).toBeVisible();
  });

  test(`with @grant ${grant}, errors show with their line`, async ({ chrome, site, scripts }) => {
    const header = [matching(site), `@grant ${grant}`, '@run-at document-start'];
    const library = site.file('/library.js', 'text/javascript', '\nfunction fail() { throw new Error("deep"); }');
    const panel = await chrome.openPanel('scripts');
    await installFile(panel, scripts.write(userscript('Broken', header, '\nlet = = 1;')));
    const code = 'setTimeout(() => null.late);\nsetTimeout(fail);\nthrow new Error("at once");';
    await scripts.add(userscript('Throws', [...header, `@require ${library}`], code));
    await chrome.open(site.page(() => null.ofThePage));
    for (const error of [
      /Line 8 SyntaxError/,
      /Line 8 TypeError.*late/,
      /Line 2 of .*library.js: Error: deep/,
      /Line 10 Error: at once/,
    ]) {
      await expect(panel.getByText(error)).toBeVisible();
    }
    await expect(panel.getByText('ofThePage')).toHaveCount(0);
    await expect(panel.getByRole('link', { name: 'Scripts' })).toHaveText('Scripts2');
    await panel.getByRole('link', { name: 'Problems' }).click();
    await expect(panel.getByRole('region', { name: 'Problems' })).toContainText('Line 10: Error: at once');
    await panel.getByRole('link', { name: 'Scripts' }).click();
    await button(panel, 'Line 10').click();
    await expect(panel.locator('.cm-activeLine')).toHaveText('throw new Error("at once");');
  });
}

test('a file in another encoding is refused, not mangled', async ({ chrome, site, scripts }) => {
  const panel = await chrome.openPanel('scripts');
  await openFile(panel, scripts.write(Buffer.from(userscript('Café', [matching(site)], ''), 'latin1')));
  await expect(panel.getByText('is not UTF-8 text')).toBeVisible();
});

test('a newer version is refused if it is a bare header, says what it undoes, and stays off', async ({
  chrome,
  site,
  scripts,
}) => {
  const version = (number, code) =>
    userscript('Kept', [matching(site), `@version ${number}`, `@updateURL ${site.origin}/k.meta.js`], code);
  await scripts.add(version(1, offering('first')));
  const panel = await chrome.openPanel('scripts');
  site.file('/k.meta.js', 'text/plain', version(2, ''));
  await button(panel, 'Update Kept').click();
  await expect(panel.getByText('has a header and no code')).toBeVisible();

  await button(panel, 'Edit Kept').click();
  await type(panel, version(1, 'half('));
  await button(panel, 'Save').click();
  await expect(panel.getByText(/Line 7: SyntaxError.*stays as it is/)).toBeVisible();
  await type(panel, version(1, offering('mine')));
  await button(panel, 'Save').click();
  await expect(panel.getByRole('status')).toHaveText('Saved');
  await button(panel, 'Back to the scripts').click();
  await panel.getByRole('checkbox', { name: 'Run Kept' }).click();
  await eventually(() => scripts.list()).toMatchObject([{ enabled: false }]);

  site.file('/k.meta.js', 'text/plain', version(2, offering('second')));
  await button(panel, 'Update Kept').click();
  await expect(review(panel)).toContainText(/Your changes will be lost.*It stays switched off/);
  expect(await scripts.tryAdd(version(3, offering('third')))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('switched off'),
  });
  await button(panel, 'Install').click();
  await expect(review(panel)).toContainText('changed or deleted during the review');
  expect(await scripts.list()).toMatchObject([{ version: '3', enabled: false }]);
});

test('the editor keeps unsaved text through a reload, and asks before it overwrites a newer script', async ({
  chrome,
  site,
  scripts,
}) => {
  const version = (number) => userscript('Shared', [matching(site), `@version ${number}`], offering('tool'));
  await scripts.add(version(1));
  const panel = await chrome.openPanel('scripts');
  await button(panel, 'Edit Shared').click();
  await type(panel, version('typed'));
  await scripts.add(version(2));
  await panel.reload();
  const left = panel.locator('.notice', { hasText: 'Shared has changes that were not saved' });
  await button(left, 'Go on with them').click();
  await expect(editor(panel)).toContainText('@version typed');

  panel.once('dialog', (dialog) => dialog.dismiss());
  await button(panel, 'Save').click();
  await expect(panel.getByText('Not saved: the script was changed elsewhere')).toBeVisible();
  expect(await scripts.list()).toMatchObject([{ version: '2' }]);
  panel.once('dialog', (dialog) => dialog.accept());
  await button(panel, 'Save').click();
  await eventually(() => scripts.list()).toMatchObject([{ version: 'typed' }]);
});

test('the keyboard’s focus follows from screen to screen', async ({ chrome, site, scripts }) => {
  const panel = await chrome.openPanel('scripts');
  const press = async (name, next) => {
    await expect(button(panel, name)).toBeEnabled();
    await button(panel, name).press('Enter');
    await expect(button(panel.locator(':focus'), next)).toBeVisible();
  };
  await press('New', 'Save');
  await type(panel, userscript('Keys', [matching(site)], offering('tool')));
  await press('Save', 'Cancel');
  await press('Cancel', 'Save');
  await press('Save', 'Install');
  await press('Install', 'Save');
  await press('Back to the scripts', 'New');
  await press('Edit Keys', 'Save');
  await press('Back to the scripts', 'New');
  await panel.getByRole('checkbox', { name: 'Run Keys' }).press('Space');
  await expect(panel.locator('.script.off').getByRole('checkbox')).toBeFocused();
  await button(panel, 'Delete Keys').press('Enter');
  await expect(panel.getByText('No scripts yet')).toBeVisible();
  await expect(panel.locator('.view-scripts :focus')).toHaveCount(1);
  expect(await scripts.list()).toEqual([]);
});
