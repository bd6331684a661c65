import { toolbox } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';
import { ORDER, registrar } from './pages.js';

const question = (page) => page.getByRole('region', { name: 'Question' });
const answer = (page, name) => question(page).getByRole('button', { name }).click();

/** Opens the page and puts its site on `ask`. The tool's listing shows that the host is there. */
async function openOnAsk({ chrome, site, agent }, url, tool) {
  const page = await chrome.open(url);
  const { name } = await agent.tool(site, tool);
  expect(await chrome.home.cli('sites', 'ask', site.origin)).toMatchObject({ code: 0 });
  return { page, name };
}

test('with no panel open, a window of its own shows caller, site, tool and arguments', async ({
  chrome,
  site,
  agent,
}) => {
  await openOnAsk({ chrome, site, agent }, site.page(registrar, { data: [ORDER] }), ORDER.name);
  const opened = chrome.context.waitForEvent('page');
  const call = agent.run(site, ORDER.name, { size: 'large', address: { city: 'Oslo' } });
  const window = await opened;
  for (const text of ['test-client', site.origin, ORDER.name, 'consequential', '"city": "Oslo"']) {
    await expect(question(window)).toContainText(text);
  }
  await expect(window.getByRole('button', { name: 'Deny' })).toBeFocused();
  await expect(window.getByRole('button', { name: 'Allow once' })).toBeEnabled();
  // Later, since the window closes under the click.
  await window.getByRole('button', { name: 'Allow once' }).evaluate((button) => void setTimeout(() => button.click()));
  expect((await call).text).toContain('Oslo');
  await eventually(() => window.isClosed()).toBe(true);
});

test('questions queue over any view; a no, a cancel and a navigation each end one', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  const { page, name } = await openOnAsk({ chrome, site, agent }, site.page(toolbox), 'echo');
  const panel = await openPanel(chrome, 'settings');
  const cancel = new AbortController();
  const denied = agent.call(name, { text: 'first' });
  await expect(question(panel.page)).toContainText('first');
  const cancelled = agent.call(name, { text: 'second' }, { signal: cancel.signal }).catch(() => 'cancelled');
  await expect(question(panel.page)).toContainText('1 more waiting');
  const voided = agent.call(name, { text: 'third' });
  await expect(question(panel.page)).toContainText('2 more waiting');

  await answer(panel.page, 'Deny');
  await expect(question(panel.page)).toContainText('second');
  cancel.abort();
  await expect(question(panel.page)).toContainText('third');
  expect(await page.evaluate(() => window.seen)).toEqual([]);
  await page.goto(site.page());
  await expect(question(panel.page)).toBeHidden();
  expect([(await denied).isError, await cancelled, (await voided).isError]).toEqual([true, 'cancelled', true]);
});

test('open_page is asked about too, and closing the window is a no', async ({ chrome, site, agent }) => {
  await openOnAsk({ chrome, site, agent }, site.page(toolbox), 'echo');
  const requests = [];
  const url = site.route('/transfer', (request, response) => response.end(String(requests.push(request.url))));
  const opened = chrome.context.waitForEvent('page');
  const call = agent.call('open_page', { url });
  const window = await opened;
  await expect(question(window)).toContainText(url);
  await window.close();
  expect([(await call)._meta['tabmux/error'], requests]).toEqual(['declined', []]);
});

test("the panel's own Run needs no second confirmation", async ({ chrome, site, agent, openPanel }) => {
  await openOnAsk({ chrome, site, agent }, site.page(toolbox), 'where');
  const panel = await openPanel(chrome);
  await panel.pick('where');
  await panel.run();
  await expect(panel.result).toContainText(site.origin);
});

test('a rule that the command line loosens waits for a click', async ({ launch, home, openPanel }) => {
  const panel = await openPanel(await launch({ trustCli: false }), 'servers');
  await expect(panel.view.getByText('Connected', { exact: true })).toBeVisible();
  const command = home.cli('sites', 'allow', 'https://bank.test');
  await expect(question(panel.page)).toContainText('https://bank.test');
  await answer(panel.page, 'Change rule');
  expect(await command).toMatchObject({ code: 0 });
  await panel.go('Sites');
  await expect(panel.rule({ origin: 'bank.test' }, 'Allow')).toHaveAttribute('aria-pressed', 'true');
});
