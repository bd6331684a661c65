import { toolbox } from '../support/toolbox.js';
import { expect, test } from '../panel/fixtures.js';

test('a long log comes in pages, and a search or an export still has all of it', async ({
  launch,
  home,
  site,
  openPanel,
}) => {
  const browser = await launch();
  await browser.open(site.page(toolbox));
  const agent = await home.connect();
  const { name } = await agent.tool(site, 'echo');
  for (let index = 0; index < 200; index++) await agent.call(name, { text: `call${index}. ${'x'.repeat(30_000)}` });

  const panel = await openPanel(browser, 'calls');
  await expect(panel.rows.first()).toContainText('call199.');
  await panel.search('call0.');
  await expect(panel.rows).toHaveText([/call0\./]);

  await panel.page.reload();
  await expect(panel.rows.first()).toContainText('call199.');
  const { calls } = JSON.parse(await panel.download('Export the listed calls'));
  expect(calls.map((call) => Number(/\d+/.exec(call.arguments.text)))).toEqual([...Array(200).keys()]);
});
