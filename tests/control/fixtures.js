import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { BareBrowser } from '../support/bare-browser.js';
import { startDisplay } from '../support/display.js';
import { Firefox } from '../support/firefox.js';
import { hostOf, test as base } from '../support/fixtures.js';
import { Home } from '../support/home.js';
import { built } from '../support/paths.js';
import { Tab } from './tab.js';

export { eventually, expect } from '../support/fixtures.js';
export { step, Tab } from './tab.js';

/** A Chromium with a window and no driver on its tabs, so that those are hidden as a user's are. */
export async function launchWindowed(home, { withoutDebugger, ...options } = {}) {
  const display = await startDisplay();
  const extension = built(withoutDebugger ? 'chrome-no-debugger' : 'chrome');
  const browser = await BareBrowser.launch(home, { display: display.name, extension, ...options });
  void browser.exited.then(display.stop);
  return browser;
}

export const test = base.extend({
  withoutDebugger: [false, { option: true, scope: 'worker' }],

  sharedBrowser: [
    async ({ firefox, withoutDebugger }, use) => {
      const browser = await (firefox ? Firefox.launch(new Home()) : launchWindowed(new Home(), { withoutDebugger }));
      await hostOf(browser);
      await use(browser);
      await browser.close();
      await browser.home.remove();
    },
    { scope: 'worker' },
  ],

  /** Whether input goes through the debugger. */
  trusted: ({ firefox, withoutDebugger }, use) => use(!firefox && !withoutDebugger),

  /** The agent's `--files`. */
  folder: ({ chrome }, use, { testId }) => {
    const folder = join(chrome.home.dir, `files-${testId}`);
    mkdirSync(folder, { recursive: true });
    return use(folder);
  },

  agent: async ({ chrome, folder }, use) => use(await chrome.home.connect(['--files', folder])),

  /** Opens a URL under control. */
  visit: ({ chrome, agent }, use) => use((url) => Tab.open(chrome.home, agent, url)),

  /** The same for a page of `site`, whose script may call `say(text)` to add a line to it. */
  show: ({ site, visit }, use) =>
    use((body, script, options) => {
      const say = `<script src="${site.file('/say.js', 'text/javascript', `window.say = ${sayInPage}`)}"></script>`;
      return visit(site.page(script, { body: body + say, ...options }));
    }),
});

const sayInPage = (text) => document.body.append(Object.assign(document.createElement('p'), { textContent: text }));
