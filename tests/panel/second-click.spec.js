import { toolbox } from '../support/toolbox.js';
import { expect, test } from './fixtures.js';

/** Slow enough for a fast tool to have answered before the second half. */
async function doubleClick(button, between) {
  const { x, y, width, height } = await button.boundingBox();
  const { mouse } = button.page();
  await mouse.move(x + width / 2, y + height / 2);
  for (const clickCount of [1, 2]) {
    await mouse.down({ clickCount });
    await mouse.up({ clickCount });
    if (clickCount === 1) await between();
  }
}

test('a double click or a held key runs a tool once', async ({ chrome, site, agent, openPanel }) => {
  const page = await chrome.open(site.page(toolbox));
  const panel = await openPanel(chrome);
  await panel.pick('echo');
  await panel.field('text').fill('clicked');
  await doubleClick(panel.button('Run'), () => expect(panel.result).toContainText('clicked'));

  await panel.field('text').fill('held');
  await panel.button('Run').focus();
  await panel.page.keyboard.down('Enter');
  await expect(panel.result).toContainText('held');
  await panel.page.keyboard.down('Enter');
  await panel.page.keyboard.up('Enter');

  await panel.go('Calls');
  await panel.search(site.origin);
  await panel.pick('held');
  await doubleClick(panel.button('Replay'), () => expect(panel.rows.first()).toHaveAttribute('aria-current'));
  await agent.run(site, 'echo', { text: 'last' });
  expect(await page.evaluate(() => window.seen)).toEqual(['clicked', 'held', 'held', 'last']);
});

test('a double click on Deny leaves the next question, which says what the tool does and can allow it for good', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  await chrome.open(site.page(toolbox));
  const { name } = await agent.tool(site, 'echo');
  await chrome.home.cli('sites', 'ask', site.origin);
  const panel = await openPanel(chrome, 'settings');
  const question = panel.page.getByRole('region', { name: 'Question' });
  const first = agent.call(name, { text: 'first' });
  await expect(question).toContainText('first');
  const second = agent.call(name, { text: 'second' });
  await expect(question).toContainText('1 more waiting');
  await doubleClick(panel.button('Deny'), async () => {
    await expect(question).toContainText('second');
    await expect(panel.button('Deny')).toBeEnabled();
  });
  await expect(question).toContainText(/Test page.*The echo tool/);
  await panel.button('Always allow').click();
  expect([(await first).isError, (await second).text]).toEqual([true, 'second']);
  expect((await agent.call(name, { text: 'unasked' })).text).toBe('unasked');

  const other = agent.run(site, 'where');
  await expect(question).toContainText('The where tool');
  await panel.button('Deny').click();
  expect((await other).isError).toBe(true);
});
