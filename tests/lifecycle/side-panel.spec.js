import { EXTENSION_ID, extensionUrl } from '../support/paths.js';
import { oneTool } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';

test('the real side panel lists the tab beside it, and asks its question with no second window', async ({
  launchBare,
  site,
}) => {
  const browser = await launchBare();
  const agent = await browser.home.connect();
  const control = await browser.openControl();
  const { id: windowId } = await control.run(() => chrome.windows.getCurrent());
  await control.run((options) => chrome.sidePanel.open(options), { windowId });
  await browser.open(site.page(oneTool, { data: 'beside' }));
  const { name } = await agent.tool(site, 'beside');

  const panels = async () =>
    (await browser.send('Target.getTargets')).targetInfos.filter(({ url }) =>
      url.startsWith(extensionUrl('panel.html')),
    );
  await eventually(panels).toHaveLength(1);
  const panel = await browser.attach((await panels())[0].targetId);
  await eventually(() => panel.run(() => document.body.innerText)).toMatch(/This tab[^]*beside/i);

  await browser.home.cli('sites', 'ask', site.origin);
  const call = agent.call(name);
  const isArmed = () => document.querySelector('.question .primary')?.disabled === false;
  await eventually(() => panel.run(isArmed)).toBe(true);
  expect(await panels()).toHaveLength(1);
  await panel.run(() => document.querySelector('.question .primary').click());
  expect((await call).text).toBe('beside');
});

test('the button opens a window only where no side panel appears', async ({ launch, site }) => {
  const browser = await launch({ args: ['--enable-unsafe-extension-debugging'] });
  const page = await browser.open(site.page(oneTool, { data: 'beside' }));
  const session = await browser.context.browser().newBrowserCDPSession();
  const worker = browser.context.serviceWorkers()[0] ?? (await browser.context.waitForEvent('serviceworker'));
  const click = async () => {
    const { targetInfos } = await session.send('Target.getTargets', { filter: [{ type: 'tab' }] });
    const { targetId } = targetInfos.find(({ url }) => url === page.url());
    await session.send('Extensions.triggerAction', { id: EXTENSION_ID, targetId });
  };
  await worker.evaluate(() => {
    const { getContexts } = chrome.runtime;
    chrome.runtime.getContexts = (filter) => getContexts(filter).finally(() => (globalThis.hasLooked = true));
  });
  await click();
  await eventually(() => worker.evaluate(() => globalThis.hasLooked)).toBe(true);
  expect(await worker.evaluate(() => chrome.windows.getAll({ windowTypes: ['popup'] }))).toEqual([]);

  await worker.evaluate(async () => {
    await chrome.sidePanel.setOptions({ enabled: false });
    chrome.sidePanel.open = async () => {};
  });
  const [panel] = await Promise.all([browser.context.waitForEvent('page'), click()]);
  await expect(panel.locator('body')).toContainText(/This tab[^]*beside/i);
});
