import { BareBrowser } from '../support/bare-browser.js';
import { expect, test as base } from '../support/fixtures.js';
import { Home } from '../support/home.js';

export { eventually, expect } from '../support/fixtures.js';

export const test = base.extend({
  bare: [
    async ({ native }, use) => {
      const browser = await BareBrowser.launch(new Home(), { native });
      await use(browser);
      await browser.close();
      await browser.home.remove();
    },
    { scope: 'worker' },
  ],

  /** The shared bare browser, with the test's tabs closed after it. */
  chrome: async ({ bare }, use) => {
    await use(bare);
    await bare.home.disconnectAll();
    await bare.closeTabs();
  },

  launchBare: async ({ home, native }, use) => {
    const browsers = [];
    await use(async (options) => browsers[browsers.push(await BareBrowser.launch(home, { native, ...options })) - 1]);
    for (const browser of browsers) await browser.close();
  },
});

export function expectUnknownOutcome(result) {
  expect([result.isError, result.text]).toEqual([true, expect.stringMatching(/unknown/)]);
}

/** Starts the toolbox's `hang` tool, and waits until the page runs it. */
export async function startHanging(agent, site, tab, options) {
  const result = agent.run(site, 'hang', {}, options);
  result.catch(() => {});
  await expect.poll(() => tab.run(() => seen)).toContain('started');
  return { result };
}
