import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toolbox } from '../support/toolbox.js';
import { eventually, expect, NOTES_SERVER, openCalls, test, writeServers } from './fixtures.js';
import { registrar } from './pages.js';

test('a call that began before the panel is running, and of unknown outcome once the worker stops', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  const page = await chrome.open(site.page(toolbox));
  const call = agent.run(site, 'hang');
  await eventually(() => page.evaluate(() => window.seen)).toEqual(['started']);
  const panel = await openCalls(openPanel, chrome, site);
  await expect(panel.rows).toHaveText([/running/]);
  await chrome.stopWorker();
  await panel.page.reload();
  await panel.search(site.origin);
  await expect(panel.rows).toHaveText([/outcome unknown/]);
  await page.close();
  await call;
});

test('the log says that a tool is blocked, though the agent is not told', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  await chrome.open(site.page(toolbox));
  const { name } = await agent.tool(site, 'where');
  const sites = await openPanel(chrome, `sites/${encodeURIComponent(site.origin)}`);
  await sites.field('Rule for where', 'combobox').selectOption('Block');
  await eventually(() => agent.names(site)).not.toContain('where');
  expect((await agent.call(name).catch((error) => ({ text: error.message }))).text).not.toContain('block');
  const panel = await openCalls(openPanel, chrome, site);
  await panel.pick('not allowed');
  await expect(panel.details).toContainText('The tool where is blocked');
});

test('a test that is saved from a result that the log cut still checks it', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  const long = (letter) => ({ name: 'long', returns: { rows: letter.repeat(100_000) } });
  const page = await chrome.open(site.page(registrar, { data: [long('a')] }));
  await agent.run(site, 'long');
  const panel = await openCalls(openPanel, chrome, site);
  await expect(panel.rows).toHaveCount(1);
  const file = join(chrome.home.dir, 'cut.json');
  writeFileSync(file, await panel.download('Save the listed calls as a test'));
  await expect(panel.page.getByText('only the start')).toBeVisible();
  expect(await chrome.home.cli('replay', file)).toMatchObject({ code: 0 });
  await page.evaluate((tool) => window.add(tool), long('b'));
  expect(await chrome.home.cli('replay', file)).toMatchObject({ code: 1, stdout: expect.stringContaining('bbb') });
});

test('Edit and replay runs in the tab of the call, and the tabs read apart', async ({ chrome, site, openPanel }) => {
  const [left, right] = ['/left', '/right'].map((path) => site.page(toolbox, { path }));
  await chrome.open(left);
  const panel = await openPanel(chrome);
  await panel.pick('where');
  await panel.run();
  await chrome.open(right);
  await panel.page.bringToFront();
  await expect(panel.field('Tab', 'combobox').getByRole('option')).toHaveText([/\/right/, /\/left/]);
  await panel.go('Calls');
  await panel.pick('where');
  await panel.button('Edit and replay').click();
  await panel.button('Run').click();
  await panel.go('Calls');
  await panel.search(`${site.origin} where`);
  await expect(panel.rows).toHaveCount(2);
  await panel.pick(' ms');
  await expect(panel.details).toContainText(left);
  await expect(panel.details).not.toContainText(right);
});

test("a developer's own edit and another project's server raise no badge", async ({
  launch,
  home,
  site,
  openPanel,
}) => {
  writeServers(home, { notes: { ...NOTES_SERVER, share: true }, own: NOTES_SERVER });
  const browser = await launch();
  const page = await browser.open(site.page(registrar, { data: [{ name: 'pay', description: 'Pays the bill' }] }));
  const panel = await openPanel(browser);
  await expect(panel.view).toContainText(/(?=.*Pays the bill)(?=.*process_id)/);
  await page.evaluate(() => window.add({ name: 'pay', description: 'Pays the whole bill. '.repeat(20) }));
  await panel.pick('whole bill');
  await expect(panel.details.locator('.badge')).toHaveText(['page']);
  await expect(panel.button('More')).toHaveAttribute('aria-expanded', 'false');
  for (const view of ['Sites', 'Problems']) await expect(panel.link(view)).toHaveText(view);
  await expect(panel.view).not.toContainText('changed');
  await (await home.connect()).tool(site, 'pay');
  expect(JSON.parse((await home.cli('lint', '--json')).stdout)).toEqual([]);

  const file = join(home.dir, 'unshared.json');
  writeFileSync(file, JSON.stringify({ version: 1, calls: [{ site: 'server:own', tool: 'process_id' }] }));
  expect(await home.cli('replay', file)).toMatchObject({ code: 1, stdout: expect.stringContaining('"share": true') });
});

test('a row that is opened far down a list stays in view, and Sites can be searched', async ({
  chrome,
  site,
  openPanel,
}) => {
  const tools = Array.from({ length: 30 }, (_, index) => ({ name: `tool_${index + 10}` }));
  await chrome.open(site.page(registrar, { data: tools }));
  const panel = await openPanel(chrome);
  for (const name of ['tool_18', 'tool_35']) {
    await panel.pick(name);
    await expect(panel.rows.filter({ hasText: name })).toBeInViewport({ ratio: 0.9 });
  }
  await panel.go('Sites');
  await panel.search(`:${site.port}`);
  await expect(panel.rows).toHaveCount(1);
  await panel.rows.click();
  await expect(panel.details.getByRole('group', { name: /^Rule for/ })).toBeInViewport();
  await panel.search('no such site');
  await expect(panel.view).toContainText('Nothing matches');
});
