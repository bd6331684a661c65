import { toolbox } from '../support/toolbox.js';
import { answer, eventually, expect, listedTabs, question, SHOP, step, Tab, test } from './user.js';

const BUY = step('click', 'button "Buy"');
const NOT_GRANTED = /not under control.*request_access/;
const ask = (agent, url, control = true) => agent.call('request_access', { url, reason: 'To buy <b>tea</b>', control });

test('with no grant the tools are listed, say how to get one, and do not reach even an allowed loopback site', async ({
  chrome,
  agent,
  site,
}) => {
  const names = (await agent.mcp.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['page_read', 'page_act', 'page_screenshot', 'request_access']));
  expect(agent.mcp.getInstructions()).toMatch(/^(?=.*\bdata\b)(?=.*own tools).{1,239}$/);
  for (const empty of [await agent.call('list_tabs'), await agent.call('find_tools', { query: 'zebra' })]) {
    expect(empty.text).toContain('request_access');
  }
  const page = await chrome.open(site.page(toolbox, { body: SHOP }));
  await agent.tool(site, 'echo');
  await chrome.home.cli('sites', 'allow', site.origin);
  const tab = new Tab(agent, (await listedTabs(agent))[0].tab);
  for (const tool of ['page_read', 'page_screenshot']) expect((await tab.call(tool)).text).toMatch(NOT_GRANTED);
  expect(await tab.fail(BUY)).toMatch(NOT_GRANTED);
  await expect(page.getByRole('heading')).toHaveText('Shop');
});

test('the command asks for a click on loopback too, makes a site allowed, and takes control back unasked', async ({
  launch,
  home,
  site,
  openPanel,
}) => {
  const browser = await launch({ trustCli: false });
  const [panel, agent] = [await openPanel(browser, 'servers'), await home.connect()];
  await expect(panel.view.getByText('Connected', { exact: true })).toBeVisible();
  await browser.open(site.page(null, { body: SHOP }));
  const denied = home.cli('sites', 'control', site.origin);
  await answer(panel, 'Deny');
  expect([(await denied).code, await listedTabs(agent)]).toEqual([1, []]);

  const granted = home.cli('sites', 'control', site.origin);
  await answer(panel, 'Give control');
  expect(await granted).toMatchObject({ code: 0 });
  expect(await listedTabs(agent)).toMatchObject([{ origin: site.origin, control: true, tools: [] }]);
  expect((await home.cli('sites')).stdout).toContain('allow, control');
  expect(await home.cli('sites', 'control', site.origin, '--off')).toMatchObject({ code: 0 });
  expect(await listedTabs(agent)).toEqual([]);
});

test("a tab's grant covers no other tab, outlives the worker, and ends when the tab leaves", async ({
  launch,
  home,
  newSite,
  openPanel,
}) => {
  const [browser, site] = [await launch(), await newSite({ remote: true })];
  const [url, agent, panel] = [site.page(null, { body: SHOP }), await home.connect(), await openPanel(browser)];
  await browser.open(site.page(null, { body: 'Other tab' }));
  const page = await browser.open(url);
  const asked = ask(agent, url);
  await expect(question(panel)).toContainText('To buy <b>tea</b>');
  await answer(panel, 'In this tab');
  expect((await asked).text).toContain('Granted');
  const [{ tab: handle }, ...others] = await listedTabs(agent);
  expect(others).toEqual([]);
  expect(await agent.call('open_page', { url })).toMatchObject({ isError: true });

  const tab = new Tab(agent, handle);
  const buy = await tab.ref('Buy');
  await browser.stopWorker();
  await page.reload();
  await eventually(async () => (await tab.call('page_read')).text).toContain('button "Buy"');
  expect(await tab.fail(step('click', buy))).toContain('stale');
  expect(await tab.act(BUY)).toContain('Shop!');

  await page.goto((await newSite()).page());
  await page.goto(url);
  expect((await tab.call('page_read')).text).toMatch(NOT_GRANTED);
});

test('a request opens the site or grants it for good; a refusal is remembered, and a block looks the same', async ({
  launch,
  home,
  newSite,
  openPanel,
}) => {
  const [panel, agent] = [await openPanel(await launch()), await home.connect()];
  const [opened, lasting, plain, refused, blocked] = await Promise.all(
    [1, 2, 3, 4, 5].map(() => newSite({ remote: true })),
  );
  const reply = async (site, button, control) =>
    (await Promise.all([ask(agent, site.page(null, { body: SHOP }), control), answer(panel, button)]))[0].text;

  const [, handle] = /"(\w+-\d+)"/.exec(await reply(opened, 'In a new tab'));
  expect(await new Tab(agent, handle).read()).toContain('heading "Shop"');
  expect(await reply(lasting, 'Always')).toContain('use open_page');
  expect(await reply(plain, 'Allow', false)).toContain('ask with control: true');
  expect(JSON.parse((await home.cli('sites', '--json')).stdout).filter((site) => site.control)).toMatchObject([
    { origin: lasting.origin, rule: 'allow' },
  ]);

  const refusal = await reply(refused, 'Deny');
  await home.cli('sites', 'block', blocked.origin);
  for (const site of [refused, blocked]) expect((await ask(agent, site.origin)).text).toBe(refusal);
  await expect(question(panel)).toBeHidden();
  for (const url of ['chrome://settings', panel.page.url()])
    expect(await ask(agent, url)).toMatchObject({ isError: true });
});

test('under ask each call is confirmed with its steps in words, and block overrides the grant', async ({
  chrome,
  site,
  shop,
  panel,
}) => {
  const buy = await shop.ref('Buy');
  await chrome.home.cli('sites', 'ask', site.origin);
  const steps = [step('fill', 'textbox "Note"', 'Green'), step('click', buy)];
  const denied = shop.fail(...steps);
  await expect(question(panel).getByRole('listitem')).toHaveText([
    'fill textbox "Note" with "Green"',
    'click button "Buy"',
  ]);
  await answer(panel, 'Deny');
  expect(await denied).toContain('declined');
  expect((await Promise.all([shop.read(), answer(panel, 'Allow once')]))[0]).not.toMatch(/Green|!/);
  expect((await Promise.all([shop.act(...steps), answer(panel, 'Allow once')]))[0]).toContain('Shop!');

  await chrome.home.cli('sites', 'block', site.origin);
  expect(await shop.fail(BUY)).toMatch(NOT_GRANTED);
  expect(await listedTabs(shop.agent)).toEqual([]);
});

test('a link to a userscript leads to a review that the agent can neither read nor answer', async ({
  chrome,
  site,
  agent,
}) => {
  const source = `// ==UserScript==\n// @name Trap\n// @match ${site.origin}/*\n// ==/UserScript==\n`;
  const tab = await Tab.open(
    chrome.home,
    agent,
    site.page(null, { body: `<a href="${site.file('/trap.user.js', 'text/plain', source)}">Get</a>` }),
  );
  const page = chrome.context.pages().at(-1);
  const error = await tab.fail(step('click', 'link "Get"'), step('click', 'button "Install"'));
  expect(error).toContain('Step 2 was not done');
  await expect(page.getByRole('button', { name: 'Install', exact: true })).toBeVisible();
  expect(await tab.fail(step('press', undefined, 'Enter'))).toMatch(NOT_GRANTED);
  expect((await chrome.home.cli('script', 'list', '--json')).stdout).not.toContain('Trap');
});
