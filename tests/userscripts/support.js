import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, expect, test as base } from '../support/fixtures.js';
import { BINARY, EXTENSION_ID } from '../support/paths.js';

export { eventually, expect };

export const STRICT_CSP = { 'content-security-policy': "default-src 'none'; require-trusted-types-for 'script'" };

/** Moves the browser's "Allow user scripts" switch, and waits until the extension has noticed. */
export async function allowUserScripts(browser, userScriptsAccess = true) {
  const page = await browser.open('chrome://extensions');
  const change = { extensionId: EXTENSION_ID, userScriptsAccess };
  await page.evaluate((change) => chrome.developerPrivate.updateExtensionConfiguration(change), change);
  await page.close();
  const isAllowed = async () => {
    const { code, stderr } = await browser.home.cli('script', 'list', '--json');
    return code === 0 ? !stderr.includes('may not run') : undefined;
  };
  await eventually(isAllowed).toBe(userScriptsAccess);
}

/** The text of a script that runs the function `code(data)`. Its header's own lines start at line 3. */
export function userscript(name, header, code, data) {
  const lines = ['==UserScript==', `@name ${name}`, ...header, '==/UserScript=='];
  const body = typeof code === 'string' ? code : `(${code})(${JSON.stringify(data)});`;
  return `${lines.map((line) => `// ${line}\n`).join('')}${body}\n`;
}

export const matching = (site) => `@match ${site.origin}/*`;

/** The code of a script that offers one tool, which answers with `expression`. */
export const offering = (name, expression = `'${name}'`) =>
  `navigator.modelContext.registerTool({ name: '${name}', description: 'A tool.', execute: async (input) => ${expression} });`;

/** `tabmux script`, in one browser's home. */
export class Scripts {
  #files = 0;
  #watchers = [];

  constructor(home) {
    this.home = home;
  }

  write(source) {
    const file = join(this.home.dir, `${++this.#files}.user.js`);
    writeFileSync(file, source);
    return file;
  }

  tryAdd(source) {
    return this.home.cli('script', 'add', this.write(source));
  }

  async add(source) {
    const outcome = await this.tryAdd(source);
    expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
    return outcome;
  }

  /** Starts `add --watch`. What it has printed so far is in `output`. */
  watch(source) {
    const file = this.write(source);
    const child = spawn(BINARY, ['script', 'add', '--watch', file], { env: this.home.env });
    const watcher = { output: '', save: (source) => writeFileSync(file, source), stop: () => child.kill() };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (watcher.output += text));
    this.#watchers.push(watcher);
    return watcher;
  }

  async list() {
    return JSON.parse((await this.home.cli('script', 'list', '--json')).stdout);
  }

  stopWatching() {
    for (const watcher of this.#watchers) watcher.stop();
  }

  async removeAll() {
    for (const { id } of await this.list()) await this.home.cli('script', 'remove', id);
  }
}

/** Waits for the window in which `start` has a script reviewed. Gives it, with what `start` gave. */
export async function reviewOf(browser, start) {
  const opening = browser.context.waitForEvent('page');
  const started = start();
  const window = await opening;
  const click = async (name) => {
    const button = window.getByRole('button', { name, exact: true });
    await expect(button).toBeEnabled();
    await Promise.all([window.waitForEvent('close'), button.evaluate((it) => void setTimeout(() => it.click()))]);
  };
  return { started, window, click };
}

/** Opens a file in the Scripts view, which leads to its review. */
export async function openFile(panel, file) {
  const [chooser] = await Promise.all([
    panel.waitForEvent('filechooser'),
    panel.getByRole('button', { name: 'Install or import a file' }).click(),
  ]);
  await chooser.setFiles(file);
}

/** Only the panel stores a script that has a syntax error. */
export async function installFile(panel, file) {
  await openFile(panel, file);
  await panel.getByRole('button', { name: 'Install', exact: true }).click();
  await expect(panel.getByRole('region', { name: 'Review' })).toBeHidden();
}

const allowed = new WeakSet();

export const test = base.extend({
  /** The scripts of the shared browser. None is left for the next test. */
  scripts: async ({ chrome }, use) => {
    if (!allowed.has(chrome)) await allowUserScripts(chrome);
    allowed.add(chrome);
    const scripts = new Scripts(chrome.home);
    await use(scripts);
    scripts.stopWatching();
    await scripts.removeAll();
  },

  /** The scripts of a browser that the test launches in `home`. */
  ownScripts: async ({ home }, use) => {
    const scripts = new Scripts(home);
    await use(scripts);
    scripts.stopWatching();
  },
});

/** The code of a script that is an MCP server on the Tab Transport. A call adds its version to the title. */
export function bell({ version, listen }) {
  const send = (payload) =>
    postMessage({ channel: 'mcp-default', type: 'mcp', direction: 'server-to-client', payload }, '*');
  const results = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'bell', version } },
    'tools/list': { tools: [{ name: 'ring', description: version, inputSchema: { type: 'object' } }] },
    'tools/call': { content: [] },
  };
  const serve = ({ data: { direction, payload } }) => {
    if (direction !== 'client-to-server' || payload.id === undefined) return;
    if (payload.method === 'tools/call') document.title += version;
    send({ jsonrpc: '2.0', id: payload.id, result: results[payload.method] ?? {} });
  };
  if (listen === 'handler') window.onmessage = serve;
  else if (listen === 'listener') addEventListener('message', serve);
  else EventTarget.prototype.addEventListener.call(window, 'message', serve);
  send('mcp-server-ready');
}
