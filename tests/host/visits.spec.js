// What an agent is told of a page that is blocked, late, or no page at all.
import { withAdd } from '../pages/fixtures.js';
import { eventually, expect, test } from './fixtures.js';

test('a caller soon hears that a dialog blocks the page, and no later call slips through', async ({
  chrome,
  agent,
  site,
}) => {
  const page = await chrome.open(site.page(withAdd));
  await page.evaluate(() => {
    window.done = [];
    add('remove', () => confirm('Really?') && done.push('removed'));
    add('other', () => done.push('other'));
  });
  const state = async () =>
    (await agent.call('list_tabs')).structuredContent.tabs.find((tab) => tab.origin === site.origin).state;
  await agent.tool(site, 'other');
  const dialog = page.waitForEvent('dialog');
  const removing = agent.run(site, 'remove');
  await eventually(state).toBe('unresponsive');
  expect((await agent.run(site, 'other')).text).toMatch(/blocked, perhaps by a dialog.*did not run/);
  expect(await removing).toMatchObject({
    _meta: { 'tabmux/error': 'outcomeUnknown' },
    text: expect.stringMatching(/blocked, perhaps by a dialog.*may yet act/),
  });

  await (await dialog).accept();
  await eventually(state).toBe('live');
  expect(await page.evaluate(() => done)).toEqual(['removed']);
});

test('open_page gives the real reason for an unknown port, a late page and a download', async ({
  chrome,
  agent,
  site,
}) => {
  const open = async (url) => (await agent.call('open_page', { url })).text;
  await eventually(() => open(site.page())).toContain('has never offered tools');
  await chrome.home.cli('sites', 'allow', site.origin);
  expect(await open(site.page())).toContain('No tools are available there yet');
  const file = site.file('/report.csv', 'text/csv', 'a,b', { 'content-disposition': 'attachment' });
  expect(await open(file)).toContain('A download may have started');
});
