// For tests in which the user clicks: a browser that Playwright drives, with its panel.

import { test as base } from '../panel/fixtures.js';
import { hostOf } from '../support/fixtures.js';
import { Tab } from './tab.js';

export { eventually, expect } from '../support/fixtures.js';
export { step, Tab } from './tab.js';

export const SHOP = `<h1>Shop</h1><input aria-label=Note><input aria-label=Word type=password>
  <button onclick="document.querySelector('h1').append('!')">Buy</button>`;

export const question = (panel) => panel.page.getByRole('region', { name: 'Question' });
export const answer = (panel, name) => panel.button(name, question(panel)).click();

export const listedTabs = async (agent) => (await agent.call('list_tabs')).structuredContent.tabs;

export const test = base.extend({
  launch: ({ launch }, use) =>
    use(async (options) => {
      const browser = await launch(options);
      await hostOf(browser);
      return browser;
    }),
  panel: async ({ chrome, openPanel }, use) => use(await openPanel(chrome)),
  shop: async ({ chrome, agent, site }, use) =>
    use(await Tab.open(chrome.home, agent, site.page(null, { body: SHOP }))),
});
