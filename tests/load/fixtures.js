import { TOKEN, test as base } from '../host/fixtures.js';

export { eventually, expect } from '../support/fixtures.js';

export const test = base.extend({
  /** An MCP client of the shared browser, over `stdio` or `http`. */
  connectOver: async ({ chrome, serve }, use) => {
    await use(async (transport, args = []) =>
      transport === 'stdio'
        ? chrome.home.connect(args)
        : chrome.home.connectOverHttp(await serve(chrome.home, args), TOKEN),
    );
    await chrome.home.disconnectAll();
  },
});
