// Tabs that were open before the extension was, and tabs that it has no business with.
import { EXTENSION_ID } from '../support/paths.js';
import { oneTool } from '../support/toolbox.js';
import { eventually, expect, expectNames, Inspector, packageTag, test, withAdd } from './fixtures.js';

async function manage(browser) {
  const page = await browser.open('chrome://extensions');
  await page.evaluate(() => chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true }));
  return {
    setEnabled: (enabled) => page.evaluate(([id, on]) => chrome.management.setEnabled(id, on), [EXTENSION_ID, enabled]),
    reload: () => page.evaluate((id) => chrome.developerPrivate.reload(id), EXTENSION_ID),
    setAccess: (hostAccess) =>
      page.evaluate((change) => chrome.developerPrivate.updateExtensionConfiguration(change), {
        extensionId: EXTENSION_ID,
        hostAccess,
      }),
  };
}

/** What the panel is told about the tab of this page. */
async function accessTo(page, inspector) {
  await page.bringToFront();
  const [{ id }] = await inspector.page.evaluate(() => chrome.tabs.query({ active: true }));
  return inspector.request({ checkTab: id });
}

function registerIfPossible(name) {
  let controller;
  window.register = () => {
    controller?.abort();
    controller = new AbortController();
    const tool = { name, description: 'A tool', inputSchema: { type: 'object' }, execute: (input) => input };
    return document.modelContext?.registerTool(tool, { signal: controller.signal });
  };
  register();
}

/** A `modelContext` shaped like Chrome 160's. Its first `getTools()` never settles. */
function contextOfChrome160() {
  class Tool {
    get name() {
      return 'future';
    }
    get description() {
      return 'A tool';
    }
    get source() {
      return window;
    }
    get inputSchema() {
      return null;
    }
    get outputSchema() {
      return { type: 'object' };
    }
    get annotations() {
      return null;
    }
  }
  const context = Object.assign(new EventTarget(), {
    registerTool() {},
    getTools() {
      context.getTools = async () => [new Tool()];
      setTimeout(() => context.dispatchEvent(new Event('toolchange')));
      return new Promise(() => {});
    },
    executeTool: async (tool, input) =>
      tool instanceof Tool ? JSON.stringify(input) : Promise.reject(new TypeError()),
  });
  Object.defineProperty(document, 'modelContext', { value: context });
}

test('open tabs are brought in when the extension starts or is reloaded', async ({ home, launch, newSite, native }) => {
  const browser = await launch();
  const [extensions, agent] = [await manage(browser), await home.connect()];
  const [plain, polyfilled, served, future, early] = [
    await newSite(),
    await newSite(),
    await newSite(),
    await newSite(),
    await newSite(),
  ];
  const earlyPage = await browser.open(early.page(withAdd));

  await extensions.setEnabled(false);
  const plainPage = await browser.open(plain.page(registerIfPossible, { data: 'plain' }));
  const body = packageTag(polyfilled, '@mcp-b/webmcp-polyfill');
  const polyfilledPage = await browser.open(polyfilled.page(registerIfPossible, { data: 'polyfilled', body }));
  await browser.open(future.page(contextOfChrome160));
  await browser.open(
    served.page(
      () => {
        navigator.modelContext.registerTool({
          name: 'served',
          description: 'A tool',
          inputSchema: { type: 'object' },
          execute: (input) => input,
        });
      },
      { body: packageTag(served, 'mcp-b-global-1.6') },
    ),
  );
  await earlyPage.evaluate(() => add('early', (input) => input));
  await extensions.setEnabled(true);

  const sites = { polyfilled, served, future, early, ...(native && { plain }) };
  const echoes = async (site, name) => (await agent.run(site, name, { a: 1 })).structuredContent;
  for (const [name, site] of Object.entries(sites)) expect(await echoes(site, name), name).toEqual({ a: 1 });
  const inspector = await Inspector.open(browser);
  expect(await accessTo(plainPage, inspector)).toBe(native ? 'ready' : 'needsReload');
  expect(await accessTo(polyfilledPage, inspector)).toBe('ready');
  expect(await accessTo(await browser.open('chrome://version'), inspector)).toBe('restricted');
  for (const page of [plainPage, polyfilledPage]) await page.evaluate(() => register());
  expect(await echoes(plain, 'plain')).toEqual({ a: 1 });

  await earlyPage.evaluate(() => add('hang', (_, { signal }) => new Promise(() => (window.hanging = signal))));
  const hanging = agent.run(early, 'hang');
  await earlyPage.waitForFunction(() => window.hanging);
  await extensions.reload();
  expect((await hanging).text).toContain('unknown');
  await earlyPage.waitForFunction(() => hanging.aborted);
  await earlyPage.evaluate(() => add('later', (input) => input));
  expect(await echoes(early, 'later')).toEqual({ a: 1 });
  await expectNames(agent, early, ['early', 'hang', 'later']);
});

test('with site access on click, a tab waits until it is let in', async ({ home, launch, site, native }) => {
  const browser = await launch({ args: ['--enable-unsafe-extension-debugging'] });
  const [extensions, agent] = [await manage(browser), await home.connect()];
  await extensions.setAccess('ON_CLICK');
  const panel = await browser.openPanel();
  const page = await browser.open(site.page(registerIfPossible, { data: 'shy' }));
  await expect(panel.getByText('Click its button in the toolbar')).toBeVisible();

  const session = await browser.context.browser().newBrowserCDPSession();
  const { targetInfos } = await session.send('Target.getTargets', { filter: [{ type: 'tab' }] });
  const { targetId } = targetInfos.find(({ url }) => url === page.url());
  await session.send('Extensions.triggerAction', { id: EXTENSION_ID, targetId });
  if (!native) await panel.getByRole('button', { name: 'Reload tab' }).click();
  await expectNames(agent, site, ['shy']);
});

test('a panel that opens during a load notices its end', async ({ launch, site }) => {
  const browser = await launch();
  await (await manage(browser)).setAccess('ON_CLICK');
  const held = [];
  const image = site.route('/slow.png', (_, response) => held.push(response));
  const page = await browser.context.newPage();
  await page.goto(site.page(undefined, { body: `<img src="${image}">` }), { waitUntil: 'domcontentloaded' });
  const panel = await browser.openPanel();
  await expect(panel.getByText('No tools yet')).toBeVisible();
  await eventually(() => held.length).toBe(1);
  held[0].end();
  await expect(panel.getByText('Click its button in the toolbar')).toBeVisible();
});

test('a tab without access is not called ready for navigating during the check', async ({ launch, site }) => {
  const browser = await launch();
  await (await manage(browser)).setAccess('ON_CLICK');
  const inspector = await Inspector.open(browser);
  for (const first of ['about:blank', site.page()]) {
    const page = await browser.open(first);
    const [{ id }] = await inspector.page.evaluate(() => chrome.tabs.query({ active: true }));
    const [access] = await Promise.all([inspector.request({ checkTab: id }), page.goto(site.page())]);
    expect(access, first).toBe('needsClick');
  }
});

test('a page without tools opens no port', async ({ chrome, agent, site, inspector }) => {
  // The browser tells each of the extension's pages of a new port, and not only the worker.
  await inspector.page.evaluate(() => {
    window.connected = [];
    chrome.runtime.onConnect.addListener(({ sender }) => connected.push(sender.url));
  });
  const idle = site.page(
    async () => {
      await document.modelContext.getTools();
      postMessage({ type: 'mcp' });
      document.body.append(document.createElement('form'));
    },
    { body: `<iframe src="${site.page()}"></iframe>` },
  );
  await chrome.open(idle);
  const busy = site.page(oneTool, { data: 'busy' });
  await chrome.open(busy);
  await agent.tool(site, 'busy');
  await eventually(() => inspector.page.evaluate(() => connected)).toEqual([busy]);
});
