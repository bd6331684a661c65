import { test as base } from '@playwright/test';
import { eventually } from './agent.js';
import { Browser } from './browser.js';
import { Firefox } from './firefox.js';
import { Home } from './home.js';
import { Site } from './site.js';

export { expect } from '@playwright/test';
export { eventually, textOf } from './agent.js';

/** Waits until the browser has started its host. */
export const hostOf = ({ home }) => eventually(async () => (await home.cli('sites')).code).toBe(0);

/** A fixture that hands out a factory, and ends all that it made, newest first. */
async function provide(use, make, end) {
  const made = [];
  await use(async (...options) => made[made.push(await make(...options)) - 1]);
  for (const item of made.toReversed()) await end(item);
}

export const test = base.extend({
  native: [false, { option: true, scope: 'worker' }],
  firefox: [false, { option: true, scope: 'worker' }],

  sharedBrowser: [
    async ({ native, firefox }, use) => {
      const browser = await (firefox ? Firefox : Browser).launch(new Home(), { native });
      await hostOf(browser);
      await use(browser);
      await browser.close();
      await browser.home.remove();
    },
    { scope: 'worker' },
  ],

  /** A browser with the extension and the host, shared between tests: starting one is slow. */
  chrome: async ({ sharedBrowser }, use) => {
    await use(sharedBrowser);
    await sharedBrowser.home.disconnectAll();
    await sharedBrowser.closeTabs();
  },

  /** An MCP client of `chrome`. */
  agent: async ({ chrome }, use) => use(await chrome.home.connect()),

  newSite: ({}, use) => provide(use, Site.start, (site) => site.stop()),
  site: async ({ newSite }, use) => use(await newSite()),

  newHome: ({}, use) =>
    provide(
      use,
      (options) => new Home(options),
      (home) => home.remove(),
    ),
  /** A home with no browser in it, for a test that needs one to itself. */
  home: async ({ newHome }, use) => use(await newHome()),

  /** Starts a browser of the test's own, in `home` unless the options name another. */
  launch: ({ home, native, firefox }, use) => {
    const launch = (options) => (firefox ? Firefox : Browser).launch(options?.home ?? home, { native, ...options });
    return provide(use, launch, (browser) => browser.close());
  },
});
