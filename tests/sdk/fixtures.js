import { join } from 'node:path';
import { Browser } from '../support/browser.js';
import { test as base, eventually } from '../support/fixtures.js';
import { Home } from '../support/home.js';
import { Nats } from './nats.js';
import { installPackage, serveSdk } from './package.js';
import { Proxy } from './proxy.js';

export { eventually, expect } from '../support/fixtures.js';

/** A worker fixture for something that is made in a throw-away home. */
export const inHome = (make, end) => [
  async ({}, use) => {
    const home = new Home();
    const made = await make(home);
    await use(made);
    await end?.(made);
    await home.remove();
  },
  { scope: 'worker', timeout: 90_000 },
];

export const test = base.extend({
  /** A project outside the checkout, with the packed SDK installed. */
  project: inHome((home) => installPackage(home.dir)),
  sharedPlain: inHome(
    (home) => Browser.launch(home, { extension: null, installHost: false }),
    (browser) => browser.close(),
  ),

  /** Chromium with no extension. */
  plain: async ({ sharedPlain }, use) => {
    await use(sharedPlain);
    await sharedPlain.closeTabs();
  },

  /** Serves a page with the SDK on `site`, and gives its URL. */
  app: ({ project, site }, use) => use((options) => serveSdk(site, join(project, 'node_modules/@tabmux/sdk'), options)),

  startProxy: async ({ home }, use) => {
    const started = [];
    await use((...args) => started[started.push(new Proxy(home, args)) - 1].start());
    for (const proxy of started) await proxy.stop();
  },
  startNats: async ({}, use) => {
    const started = [];
    await use((...options) => started[started.push(new Nats(...options)) - 1].start());
    for (const nats of started) await nats.stop();
  },
  /** Three proxies on one bus. */
  cluster: async ({ startNats, startProxy }, use) => {
    const [nats, proxies] = [await startNats(), []];
    while (proxies.length < 3) proxies.push(await startProxy('--nats', nats.url));
    await use({ nats, proxies });
  },
  /** With no options. The name `proxy` is taken by Playwright. */
  devProxy: async ({ startProxy }, use) => use(await startProxy()),
});

/** Opens a tab and starts the SDK in it. */
export async function openApp(browser, url, options = {}) {
  const page = await browser.open(url);
  await page.evaluate((given) => window.sdk.WorkerClient.init(given).then(() => {}), options);
  return page;
}

export const reaches = (page, state) =>
  eventually(() => page.evaluate(() => window.client.getConnectionStatus().state)).toBe(state);

export async function signedIn(browser, url, proxy, options) {
  const token = await proxy.token('ada');
  const page = await openApp(browser, url, { backendWsUrl: proxy.wsUrl, token, ...options });
  await reaches(page, 'connected');
  return { page, agent: await proxy.connect(token) };
}
