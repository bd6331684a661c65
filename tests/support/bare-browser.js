import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './agent.js';
import { CHROMIUM, chromiumFlags } from './browser.js';
import { extensionUrl } from './paths.js';

const newProfile = (home) => mkdtempSync(join(home.dir, 'profile-'));

const processIds = () => readdirSync('/proc').map(Number).filter(Boolean);

/** Empty if the process has ended. */
function processFile(id, file) {
  try {
    return readFileSync(`/proc/${id}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/**
 * Chromium driven over bare CDP. Playwright attaches to everything, which keeps tabs in front,
 * workers alive and the back/forward cache off: just what tests of the lifecycle cannot have.
 */
export class BareBrowser {
  #replies = new EventEmitter().setMaxListeners(0);
  #lastId = 0;

  /** With the host installed and running. */
  static async launch(home, { profile = newProfile(home), ...options } = {}) {
    await home.cli('install', '--user-data-dir', profile);
    const browser = BareBrowser.start(home, { profile, ...options });
    await eventually(() => browser.hostId(), 'the browser starts the host').toBeDefined();
    return browser;
  }

  /** Only with a `display` does it have a window, and so tabs that are really hidden. */
  static start(home, { profile = newProfile(home), args = [], display, trustCli = true, ...options } = {}) {
    const flags = [
      ...(display
        ? ['--ozone-platform=x11', '--disable-gpu', '--password-store=basic', '--window-size=1280,900']
        : ['--headless']),
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-crash-reporter',
      '--remote-debugging-pipe',
      `--user-data-dir=${profile}`,
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      ...chromiumFlags(options),
      ...args,
    ];
    const child = spawn(CHROMIUM, [...flags, 'about:blank'], {
      env: { ...home.env, ...(trustCli && { TABMUX_TRUST_CLI: '1' }), ...(display && { DISPLAY: display }) },
      stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
    });
    const browser = Object.assign(new BareBrowser(), { home, profile, child, exited: once(child, 'exit') });
    browser.#listen();
    return browser;
  }

  #listen() {
    let unread = '';
    this.child.stdio[3].on('error', () => {});
    this.child.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages.map((json) => JSON.parse(json)))
        this.#replies.emit(message.id ?? message.method, message);
    });
  }

  async send(method, params = {}, sessionId = undefined) {
    const id = ++this.#lastId;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    const [{ result, error }] = await once(this.#replies, id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  on(method, listener) {
    this.#replies.on(method, ({ params }) => listener(params));
  }

  /** A tab: `run(fn, data)`, `send(method, params)` and `close()`. */
  async open(url) {
    return this.attach((await this.send('Target.createTarget', { url })).targetId);
  }

  async attach(targetId) {
    const { sessionId } = await this.send('Target.attachToTarget', { targetId, flatten: true });
    const send = (method, params) => this.send(method, params, sessionId);
    const run = async (script, data) => {
      const expression = `(${script})(${JSON.stringify(data)})`;
      const { result, exceptionDetails } = await send('Runtime.evaluate', {
        expression,
        returnByValue: true,
        awaitPromise: true,
        userGesture: true,
      });
      if (exceptionDetails) throw new Error(result.description);
      return result.value;
    };
    const isLoaded = () => location.href !== 'about:blank' && document.readyState === 'complete';
    await eventually(() => run(isLoaded).catch(() => false), 'the page loads').toBe(true);
    return { targetId, send, run, close: () => this.closeTarget(targetId) };
  }

  /** Asks until the target is unknown, for the reason given at `Browser.closeTabs`. */
  async closeTarget(targetId) {
    const isGone = () =>
      this.send('Target.closeTarget', { targetId }).then(
        () => false,
        () => true,
      );
    await eventually(isGone, 'the tab closes').toBe(true);
  }

  /** Leaves the first, blank tab. */
  async closeTabs() {
    const { targetInfos } = await this.send('Target.getTargets', { filter: [{ type: 'tab' }] });
    for (const { targetId, url } of targetInfos) if (url !== 'about:blank') await this.closeTarget(targetId);
  }

  /** A page of the extension that has `chrome.*` but, unlike the panel, keeps no worker awake. */
  openControl() {
    return this.open(extensionUrl('manifest.json'));
  }

  /** The worker is stopped through the session of any tab. */
  async stopWorker(tab) {
    await tab.send('ServiceWorker.enable');
    await tab.send('ServiceWorker.stopAllWorkers');
    await tab.send('ServiceWorker.disable');
  }

  /** The process id of the native host that this browser started. Linux only. */
  hostId() {
    const isChild = (id) => processFile(id, 'status').includes(`\nPPid:\t${this.child.pid}\n`);
    return processIds().find((id) => isChild(id) && processFile(id, 'cmdline').includes(`\0${extensionUrl('')}`));
  }

  /** The id of the process that holds the worker and the extension's pages. Linux only. */
  extensionProcessId() {
    const hasFlags = (command) => command.includes('--extension-process') && command.includes(this.profile);
    return processIds().find((id) => hasFlags(processFile(id, 'cmdline')));
  }

  /** Gives the id of the process that it killed, if there was one. */
  killHost() {
    const id = this.hostId();
    if (id) process.kill(id, 'SIGKILL');
    return id;
  }

  async close() {
    void this.send('Browser.close').catch(() => {});
    await this.exited;
  }
}
