import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import puppeteer from 'puppeteer-core';
import { eventually } from './agent.js';
import { built } from './paths.js';

export const FIREFOX_EXTENSION = built('firefox');
const ADDON_ID = 'tabmux@tabmux.dev';
/** Firefox would choose a new one for each profile. */
const ADDON_UUID = '7ab30c50-0000-4000-8000-000000000001';

/** Takes all that is not for localhost: passes on requests for the tests' `.test` sites, and refuses the rest. */
async function startProxy() {
  const proxy = createServer((request, response) => {
    const { hostname, port, pathname, search } = new URL(request.url);
    if (!hostname.endsWith('.test')) return response.writeHead(502).end();
    const { method, headers } = request;
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    const onward = forward({ host: '127.0.0.1', port, path: pathname + search, method, headers }, pass);
    return request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return proxy;
}

const preferences = (proxyPort) => ({
  'extensions.webextensions.uuids': JSON.stringify({ [ADDON_ID]: ADDON_UUID }),
  'extensions.webextOptionalPermissionPrompts': false,
  'extensions.webextensions.fileSchemeAccess.requireOptIn': false,
  'privacy.userContext.enabled': true,
  'network.proxy.type': 1,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.http_port': proxyPort,
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.ssl_port': proxyPort,
  'network.proxy.failover_direct': false,
  'network.proxy.allow_bypass': false,
});

/** Firefox with the built add-on, in a throw-away profile. Its pages are Puppeteer's. */
export class Firefox {
  #proxy;

  /** With `extension: null` there is no add-on and no host. */
  static async launch(home, { extension = FIREFOX_EXTENSION, installHost = true, trustCli = true } = {}) {
    if (!process.env.FIREFOX) throw new Error('Set FIREFOX to the path of a Firefox, or run `cargo xtask test`.');
    const firefox = Object.assign(new Firefox(), { home });
    if (extension && installHost) await firefox.installHost();
    firefox.#proxy = await startProxy();
    firefox.browser = await puppeteer.launch({
      browser: 'firefox',
      executablePath: process.env.FIREFOX,
      userDataDir: mkdtempSync(join(home.dir, 'firefox-')),
      extraPrefsFirefox: preferences(firefox.#proxy.address().port),
      args: ['--remote-allow-system-access'],
      env: { ...home.env, ...(trustCli && { TABMUX_TRUST_CLI: '1' }) },
      timeout: 60_000,
    });
    if (extension) await firefox.browser.installExtension(extension);
    return firefox;
  }

  async installHost() {
    expect(await this.home.cli('install', '--browser', 'firefox')).toMatchObject({ code: 0 });
  }

  async open(url) {
    const page = await this.browser.newPage();
    await page.goto(url);
    return page;
  }

  /** The sidebar as an ordinary tab, at a view such as `sites`. */
  async openPanel(view = '') {
    const page = await this.browser.newPage();
    // Firefox reports no load event for an add-on's page, so `goto` never settles.
    page.goto(`moz-extension://${ADDON_UUID}/panel.html#${view}`, { timeout: 0 }).catch(() => {});
    const isLoaded = () => location.protocol === 'moz-extension:' && document.readyState === 'complete';
    await eventually(() => page.evaluate(isLoaded).catch(() => false), 'the panel loads').toBe(true);
    return page;
  }

  /** Leaves the first, blank tab. */
  async closeTabs() {
    await Promise.all((await this.browser.pages()).slice(1).map((page) => page.close()));
  }

  async close() {
    await this.browser.close();
    this.#proxy.close().closeAllConnections();
  }
}
