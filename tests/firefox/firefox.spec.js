// What is particular to Firefox. The main job's tests run there too, as the `firefox` project.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Notes, recipesOf } from '../recipes/support.js';
import { Firefox } from '../support/firefox.js';
import { eventually, expect, test as base } from '../support/fixtures.js';
import { oneTool, toolbox } from '../support/toolbox.js';
import { bell, matching, offering, Scripts, STRICT_CSP, userscript } from '../userscripts/support.js';

const test = base.extend({
  /** Firefox, beside the shared Chromium and for the same user. */
  fox: [
    async ({ sharedBrowser }, use) => {
      const firefox = await Firefox.launch(sharedBrowser.home);
      // Commands reach only the browsers that have connected by then.
      await eventually(async () => (await firefox.home.cli('script', 'list')).stderr).toContain('Firefox');
      await use(firefox);
      await firefox.close();
    },
    { scope: 'worker' },
  ],
});

const shows = (page, text) => eventually(() => page.evaluate(() => document.body.innerText)).toContain(text);

/** Grants the optional permission, unless an earlier test has. */
async function allowScripts(panel) {
  if (await panel.evaluate(() => browser.permissions.contains({ permissions: ['userScripts'] }))) return;
  await panel.bringToFront();
  await shows(panel, 'about:addons');
  await panel.click('button::-p-text(Show the switch)');
}

test.afterEach(({ fox }) => fox.closeTabs());

test('Chromium and Firefox serve one client at once', async ({ chrome, fox, agent, site, newSite }) => {
  const other = await newSite();
  await chrome.open(site.page(oneTool, { data: 'in_chromium' }));
  await fox.open(
    other.page(oneTool, {
      data: 'in_firefox',
      headers: { 'content-security-policy': "default-src 'self'; require-trusted-types-for 'script'" },
    }),
  );

  const answers = await Promise.all([agent.run(site, 'in_chromium'), agent.run(other, 'in_firefox')]);
  expect(answers.map(({ text }) => text)).toEqual(['in_chromium', 'in_firefox']);
  const browsers = async () => {
    const { tabs } = (await agent.call('list_tabs')).structuredContent;
    return [site, other].map(({ origin }) => tabs.find((tab) => tab.origin === origin)?.browser);
  };
  await eventually(browsers).toEqual([expect.stringContaining('Chrom'), expect.stringContaining('Firefox')]);
});

test('the sidebar lists the tools of a tab as they come', async ({ fox, site }) => {
  const page = await fox.open(site.page(toolbox));
  const panel = await fox.openPanel();
  await shows(panel, 'The echo tool');
  await page.evaluate(() => void add('latecomer', () => {}));
  await shows(panel, 'latecomer');
});

test('userscripts run once the user allows them, with and without grants', async ({ fox, agent, site }) => {
  const scripts = new Scripts(fox.home);
  const counter = '(GM_setValue("count", GM_getValue("count", 0) + 1), GM_getValue("count"))';
  await scripts.tryAdd(userscript('Plain', [matching(site), '@grant none'], offering('plain', 'document.title')));
  await scripts.tryAdd(
    userscript('Granted', [matching(site), '@grant GM_getValue', '@grant GM_setValue'], offering('count', counter)),
  );

  const panel = await fox.openPanel('scripts');
  await allowScripts(panel);
  // The script in the page's world has a second registration, for its errors.
  await eventually(() => panel.evaluate(async () => (await browser.userScripts?.getScripts())?.length)).toBe(3);

  await fox.open(site.page(null, { headers: STRICT_CSP }));
  expect((await agent.run(site, 'plain')).text).toBe('Test page');
  expect((await agent.run(site, 'count')).text).toBe('1');
  expect((await agent.run(site, 'count')).text).toBe('2');

  await test.step('a change reaches the open tab, and its errors the panel', async () => {
    await scripts.tryAdd(
      userscript(
        'Granted',
        [matching(site), '@grant GM_getValue'],
        `${offering('changed', '1')}\nthrow new Error('granted slip');`,
      ),
    );
    await scripts.tryAdd(userscript('Plain', [matching(site), '@grant none'], `throw new Error('plain slip');`));
    await eventually(() => agent.names(site)).toEqual(['changed']);
    for (const slip of ['granted slip', 'plain slip']) await shows(panel, slip);
    expect(await panel.evaluate(() => document.body.innerText.match(/plain slip/g))).toHaveLength(1);
  });

  await test.step('an agent hears how its script started', async () => {
    const { tabs } = (await agent.call('list_tabs')).structuredContent;
    const { tab } = tabs.find(({ origin }) => origin === site.origin);
    for (const grant of ['none', 'GM_getValue']) {
      const source = userscript('Proposed', [matching(site), `@grant ${grant}`], `${offering(grant)}\nmissing();`);
      const { text } = await agent.call('call_tool', { name: 'propose_script', arguments: { source }, tab });
      expect(text).toContain('Line 7: "ReferenceError');
      expect(text).toContain(`Its tools: ["${(await agent.tool(site, grant)).name}"]`);
    }
  });
  await scripts.removeAll();
});

test('containers count as separate accounts, and a pin reopens in its own', async ({ fox, agent, site }) => {
  const url = site.page(() => {
    if (location.search) document.cookie = `account=${location.search.slice(1)}`;
    history.replaceState(null, '', location.pathname);
    document.modelContext.registerTool({ name: 'who', description: 'A tool', execute: () => document.cookie });
  });
  const panel = await fox.openPanel(`sites/${encodeURIComponent(site.origin)}`);
  const open = (account, cookieStoreId) =>
    panel.evaluate(async (properties) => (await browser.tabs.create(properties)).id, {
      url: `${url}?${account}`,
      cookieStoreId,
      active: false,
    });
  const close = (id) => panel.evaluate((id) => browser.tabs.remove(id), id);
  const tabs = async () =>
    (await agent.call('list_tabs')).structuredContent.tabs.filter(({ origin }) => origin === site.origin);
  const [work, personal] = [await open('work', 'firefox-container-2'), await open('personal', 'firefox-default')];
  await eventually(tabs).toHaveLength(2);

  const { name } = await agent.tool(site, 'who');
  const { tab } = (await tabs()).find(({ container }) => container === 'firefox-container-2');
  expect(await agent.call(name)).toMatchObject({
    isError: true,
    text: expect.stringContaining(`"${tab}" in firefox-container-2`),
  });
  expect((await agent.call('call_tool', { name, tab })).text).toBe('account=work');

  await close(personal);
  await eventually(tabs).toHaveLength(1);
  await shows(panel, 'Pin');
  await panel.evaluate(() =>
    [...document.querySelectorAll('label')].find((it) => it.innerText.startsWith('Pin')).click(),
  );
  await shows(panel, 'pinned');
  await close(work);
  await eventually(tabs).toHaveLength(0);
  expect((await agent.call(name)).text).toBe('account=work');
});

test('a script that is an MCP server runs once after an update', async ({ fox, agent, site }) => {
  const scripts = new Scripts(fox.home);
  const panel = await fox.openPanel('scripts');
  const page = await fox.open(site.page());
  for (const version of ['1', '2']) {
    await scripts.tryAdd(
      userscript('Bell', [matching(site), '@grant GM_getValue'], bell, { version, listen: 'listener' }),
    );
    await allowScripts(panel);
    await eventually(() => agent.tools(site)).toMatchObject([{ description: version }]);
    await agent.run(site, 'ring');
  }
  expect(await page.title()).toBe('Test page12');
  await scripts.removeAll();
  await eventually(() => agent.names(site)).toEqual([]);
});

test('a task is recorded across pages, and its recipe runs', async ({ fox, agent, site }) => {
  const [panel, notes] = [await fox.openPanel('recipes'), new Notes(site)];
  const page = await fox.open(site.origin);
  const press = (text) =>
    eventually(() =>
      panel.$$eval(
        'button:enabled',
        (all, wanted) =>
          all.filter((it) => it.checkVisibility() && it.textContent === wanted).map((it) => it.click()).length,
        text,
      ),
    ).toBe(1);
  await press('Record');
  await shows(panel, 'go to "/"');
  await Promise.all([page.waitForNavigation(), page.click('a')]);
  await page.type('[name=title]', 'Kettle');
  await Promise.all([page.waitForNavigation(), page.click('button')]);
  await shows(panel, 'click button "Create"');
  await press('Stop');
  await shows(panel, 'New tool');
  await panel.$$eval('form input', (fields) => {
    for (const field of fields.slice(0, 2)) Object.assign(field, { value: 'jot' }).dispatchEvent(new Event('input'));
  });
  await press('Review and save');
  await press('Save');
  const result = await agent.run(site, 'jot', { title: 'Toaster' });
  expect([notes.titles, result.structuredContent], result.text).toEqual([
    ['Kettle', 'Toaster'],
    { url: `${site.origin}/note` },
  ]);
  await fox.home.cli('recipe', 'remove', site.origin);
  expect(await recipesOf(fox.home, site)).toEqual([]);
});

test('a file offers tools as a site of its own', async ({ fox, agent }) => {
  const path = join(fox.home.dir, 'local.html');
  writeFileSync(path, `<script>(${oneTool})('local')</script>`);
  const file = { origin: pathToFileURL(path).href };
  await fox.open(file.origin);
  await eventually(async () => (await agent.call('list_tabs')).structuredContent.waiting).toContain('file://');
  expect(await fox.home.cli('sites', 'allow', file.origin)).toMatchObject({ code: 0 });
  expect((await agent.run(file, 'local')).text).toBe('local');
});

test('frames and forms get the page scripts at their first use', async ({ fox, agent, site, newSite }) => {
  const framed = await newSite();
  const frame = `<iframe allow="tools" src="${framed.page(oneTool, { data: 'framed' })}"></iframe>`;
  await fox.open(site.page(undefined, { body: `${frame}<form toolname="ask" tooldescription="Asks"></form>` }));
  expect((await agent.run(framed, 'framed')).text).toBe('framed');
  await agent.tool(site, 'ask');
});
