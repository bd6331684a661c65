import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, expect } from '@playwright/test';
import { eventually } from './agent.js';
import { EXTENSION, extensionUrl } from './paths.js';

export const CHROMIUM = process.env.CHROMIUM;

const DISABLED_FEATURES = [
  // Drawing the address bar's popup takes half the processor time of a start.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxFullPopup',
  'PreloadTopChromeWebUI',
  'InitialWebUI',
  'WebUIReloadButton',
  // The flag replaces Playwright's own, so what its automation relies on is repeated.
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'AimEnabled',
];

/** Loads the extension, and keeps the browser off every network but loopback. */
export const chromiumFlags = ({ native, extension = EXTENSION }) => [
  ...(extension ? [`--load-extension=${extension}`] : []),
  ...(native ? ['--enable-blink-features=WebMCP'] : []),
  '--disable-gpu',
  `--disable-features=${DISABLED_FEATURES}`,
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** Chromium with the built extension, in a throw-away profile. */
export class Browser {
  /** Pass an earlier browser's `profile` to start it again, and `extension: null` for none. */
  static async launch(
    home,
    { profile, installHost = true, trustCli = true, cachesPages, args = [], env, ...flags } = {},
  ) {
    if (!CHROMIUM) throw new Error('Set CHROMIUM to the path of a Chromium, or run `cargo xtask test`.');
    const browser = Object.assign(new Browser(), { home, profile: profile ?? mkdtempSync(join(home.dir, 'profile-')) });
    if (installHost) await browser.installHost();
    browser.context = await chromium.launchPersistentContext(browser.profile, {
      executablePath: CHROMIUM,
      headless: true,
      ignoreDefaultArgs: ['--disable-extensions', ...(cachesPages ? ['--disable-back-forward-cache'] : [])],
      args: [...chromiumFlags(flags), ...args],
      env: { ...home.env, ...(trustCli && { TABMUX_TRUST_CLI: '1' }), ...env },
    });
    return browser;
  }

  async installHost() {
    expect(await this.home.cli('install', '--user-data-dir', this.profile)).toMatchObject({ code: 0 });
  }

  async open(url) {
    const page = await this.context.newPage();
    await page.goto(url);
    return page;
  }

  /** The side panel as an ordinary tab, at a view such as `sites`. */
  openPanel(view = '') {
    return this.open(extensionUrl(`panel.html#${view}`));
  }

  async stopWorker() {
    const session = await this.context.newCDPSession(this.context.pages()[0]);
    await session.send('ServiceWorker.enable');
    await session.send('ServiceWorker.stopAllWorkers');
    await session.detach();
  }

  /**
   * Leaves the first, blank tab. Chromium drops a close that meets a committing navigation
   * (crbug.com/536385539), so this asks until the tabs are gone. A plain `close()` asks only once.
   */
  async closeTabs() {
    const askToClose = (page) => page.close({ runBeforeUnload: true }).catch(() => {});
    const remaining = async () => {
      await Promise.all(this.context.pages().slice(1).map(askToClose));
      return this.context
        .pages()
        .slice(1)
        .map((page) => page.url());
    };
    await eventually(remaining, 'the tabs close').toEqual([]);
  }

  close() {
    return this.context.close();
  }
}
