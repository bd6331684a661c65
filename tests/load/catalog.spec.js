import { oneTool } from '../support/toolbox.js';
import { eventually, expect, test } from '../panel/fixtures.js';

const addLarge = async (count) => {
  const add = (name, description) =>
    Promise.resolve(document.modelContext.registerTool({ name, description, execute: () => name })).catch(() => {});
  for (let index = 0; index < count; index++) await add(`t${index}`, 'x'.repeat(250_000));
  await add('last', 'A small one');
};

test('a site has 16 MB of definitions, and more than one message of them reaches a new host', async ({
  launch,
  home,
  newSite,
  openPanel,
}) => {
  test.setTimeout(240_000);
  const browser = await launch();
  const [small, ...large] = await Promise.all(Array.from({ length: 8 }, () => newSite()));
  await browser.open(small.page(oneTool, { data: 'small' }));
  const agent = await home.connect(['--tool', 'last', '--tool', 'small']);
  for (const site of large) {
    await (await browser.open(site.page())).evaluate(addLarge, site === large[0] ? 410 : 66);
    await agent.tool(site, 'last');
  }
  const { stdout } = await home.cli('lint', large[0].origin);
  expect(stdout).toContain('16 MB');

  await browser.stopWorker();
  await openPanel(browser, 'settings');
  const fresh = await home.connect(['--site', small.origin, '--site', large[0].origin]);
  expect((await fresh.run(small, 'small')).text).toBe('small');
  await fresh.tool(large[0], 'last');
  expect(await fresh.names(large[0])).toHaveLength(68);
});

test('a long address or title costs an agent a few hundred characters', async ({ chrome, site, agent }) => {
  const page = await chrome.open(site.page(oneTool, { data: 'one' }));
  await agent.tool(site, 'one');
  await page.evaluate(() => {
    document.title = 'y'.repeat(4_000);
    history.replaceState(0, '', `/${'x'.repeat(500_000)}`);
  });
  const tabs = async () => (await agent.call('list_tabs')).text;
  await eventually(tabs).toMatch(/(?=.*xxx)(?=.*yyy)/s);
  expect((await tabs()).length).toBeLessThan(1_500);
});
