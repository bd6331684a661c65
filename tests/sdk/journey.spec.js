// The SDK's whole purpose, with no extension, in both browsers and on both kinds of worker.
import { Firefox } from '../support/firefox.js';
import { eventually, expect, inHome, reaches, test as base } from './fixtures.js';

const test = base.extend({
  firefox: inHome(
    (home) => Firefox.launch(home, { extension: null }),
    (firefox) => firefox.close(),
  ),
});

const BODY = '<button id="before">Before</button><button id="during">During</button><button id="after">After</button>';

async function start({ kind, name, options }) {
  if (kind === 'service') delete window.SharedWorker;
  const client = await window.sdk.WorkerClient.init(options);
  client.startTracking();
  await client.registerTool({ name: 'whoami', description: 'Names the tab.', execute: () => name });
  return { kind: client.workerKind, initialized: client.initialized, tabId: client.tabId };
}

async function journey(browser, kind, app, proxy) {
  const token = await proxy.token('ada');
  const tabs = [];
  for (const name of ['one', 'two']) {
    const page = await browser.open(app({ body: BODY, path: `/${name}` }));
    const started = await page.evaluate(start, { kind, name, options: { backendWsUrl: proxy.wsUrl, token } });
    expect(started).toMatchObject({ kind, initialized: true });
    tabs.push({ page, name, tabId: started.tabId });
  }
  const clickInBoth = async (id) => {
    for (const { page } of tabs) {
      await page.bringToFront();
      await page.click(`#${id}`);
    }
  };
  const agent = await proxy.connect(token);

  await reaches(tabs[1].page, 'connected');
  await clickInBoth('before');
  await proxy.kill();
  await reaches(tabs[1].page, 'reconnecting');
  await clickInBoth('during');
  await proxy.start();
  // The wait between tries grows with the time that the proxy was away.
  await expect
    .poll(() => tabs[1].page.evaluate(() => window.client.getConnectionStatus().connected), { timeout: 45_000 })
    .toBe(true);
  await clickInBoth('after');

  const clicks = async () =>
    (await agent.json('get_click_events')).clickEvents.map((click) => `${click.path} ${click.elementId}`);
  await eventually(clicks).toEqual([
    '/two after',
    '/one after',
    '/two during',
    '/one during',
    '/two before',
    '/one before',
  ]);
  expect(await agent.json('client_status')).toEqual({ connected: true, workers: 1 });
  for (const { name, tabId } of tabs) expect((await agent.call('whoami', { tabId })).text).toBe(name);

  await tabs[1].page.close();
  await eventually(async () => (await agent.json('list_browser_tabs')).length).toBe(1);
  expect((await agent.call('whoami')).text).toBe('one');
  await tabs[0].page.close();
  await eventually(() => agent.toolNames()).toEqual(['client_status']);
}

for (const kind of ['shared', 'service']) {
  const title = `a client reads two tabs' clicks and calls their tool through a proxy restart (${kind} worker`;
  test(`${title}, Chromium)`, ({ plain, app, devProxy }) => journey(plain, kind, app, devProxy));
  test(`${title}, Firefox)`, ({ firefox, app, devProxy }) => journey(firefox, kind, app, devProxy));
}
