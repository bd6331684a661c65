import { ORIGIN, listed } from '../host/stand-in.js';
import { oneTool } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';

const addLarge = async (count) => {
  const add = (name, description) =>
    Promise.resolve(document.modelContext.registerTool({ name, description, execute: () => name })).catch(() => {});
  for (let index = 0; index < count; index++) await add(`t${index}`, 'x'.repeat(250_000));
  await add('last', 'A small one');
};

test('a site has 16 MB of definitions, and cuts off no other site by wanting more', async ({
  launch,
  home,
  newSite,
}) => {
  const [browser, small, large] = [await launch(), await newSite(), await newSite()];
  await browser.open(small.page(oneTool, { data: 'small' }));
  await (await browser.open(large.page())).evaluate(addLarge, 410);
  await (await home.connect(['--tool', 'last'])).tool(large, 'last');
  expect((await home.cli('lint', large.origin)).stdout).toContain('16 MB');

  const fresh = await home.connect();
  expect(await fresh.names(small)).toEqual(['small']);
  expect(await fresh.names(large)).toHaveLength(68);
  expect((await fresh.run(small, 'small')).text).toBe('small');
});

test('a catalog larger than any one message reaches a new command', async ({ home, standIn }) => {
  const browser = await standIn();
  const agent = await home.connect(['--tool', 'last']);
  const description = 'x'.repeat(250_000);
  for (let index = 0; index < 410; index++) browser.open(listed(`t${index}`, { description }));
  browser.open(listed('last'));
  await agent.tool({ origin: ORIGIN }, 'last');
  expect((await home.cli('tools', '--tool', 't409')).stdout).toContain('shop_example__t409');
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
