import { readFileSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { test as base, eventually } from '../support/fixtures.js';
import { extensionUrl, fromRoot } from '../support/paths.js';

export { eventually, expect } from '../support/fixtures.js';

/** Speaks the side panel's protocol, to see what the worker knows without going through the UI. */
export class Inspector {
  #lastId = 0;

  static async open(browser) {
    const inspector = Object.assign(new Inspector(), { page: await browser.open(extensionUrl('manifest.json')) });
    await inspector.page.evaluate(() => {
      Object.assign(window, { messages: [], port: chrome.runtime.connect({ name: 'panel' }) });
      return new Promise((resolve) =>
        port.onMessage.addListener((batch) => resolve(messages.push(...JSON.parse(batch)))),
      );
    });
    return inspector;
  }

  async #all(kind) {
    return this.page.evaluate((kind) => messages.flatMap((message) => message[kind] ?? []), kind);
  }

  /** Waits until `find` gives something. */
  async #found(find, what) {
    let found;
    await eventually(async () => (found = await find()), what).toBeDefined();
    return found;
  }

  async request(request) {
    const id = ++this.#lastId;
    await this.page.evaluate((batch) => port.postMessage(batch), JSON.stringify([{ request: { id, request } }]));
    const { answer } = await this.#found(async () => (await this.#all('answer')).find((answer) => answer.id === id));
    if ('Err' in answer) throw new Error(answer.Err);
    return answer.Ok;
  }

  async settings() {
    return (await this.#all('view')).findLast((view) => view.settings).settings;
  }

  /** The refused registrations of a site, as `name: message`. */
  async rejections({ origin }) {
    const site = (await this.#all('view')).flatMap((view) => view.sites.put).findLast((site) => site.origin === origin);
    return (site?.rejections ?? []).map(({ tool, message }) => `${tool}: ${message}`);
  }

  /** Waits for the tool, and gives its definition as the page sent it. */
  async definition({ origin }, name) {
    const matches = (tool) => tool.origin === origin && tool.definition.name === name;
    const find = async () => (await this.#all('view')).flatMap((view) => view.tools.put).findLast(matches);
    return (await this.#found(find, `${origin} has ${name}`)).definition;
  }

  /** Waits for the logged end of a call of the site's tool. */
  async logged({ origin }, name) {
    const matches = (entry) => entry.origin === origin && entry.ownName === name && entry.end;
    return (await this.#found(async () => (await this.#all('log')).findLast(matches), `${name} is logged`)).end;
  }
}

export const test = base.extend({
  inspector: async ({ chrome }, use) => use(await Inspector.open(chrome)),

  /** Opens `site.page(script, options)`, and fails the test if the page has an uncaught error. */
  visit: async ({ chrome, site }, use) => {
    const errors = [];
    await use(async (script, options) => {
      const page = await chrome.context.newPage();
      page.on('pageerror', (error) => errors.push(error.stack || error.message));
      await page.goto(site.page(script, options));
      return page;
    });
    base.expect(errors).toEqual([]);
  },
});

/** A page script that defines `add(name, execute, rest?, options?)`. */
export function withAdd() {
  window.add = (name, execute = () => name, rest = {}, options = {}) =>
    document.modelContext.registerTool({ name, description: `The ${name} tool`, execute, ...rest }, options);
}

/** A `<script>` tag for a published package's own browser build. */
export function packageTag(site, name) {
  const source = readFileSync(fromRoot(`node_modules/${name}/dist/index.iife.js`));
  return `<script src="${site.file('/runtime.js', 'text/javascript', source)}"></script>`;
}

/** Bundles a module that imports published packages, and gives a `<script>` tag for it. */
export function bundleTag(site, path, contents) {
  const stdin = { contents, resolveDir: fromRoot('.') };
  const define = { 'process.env.NODE_ENV': '"development"' };
  const [{ text }] = buildSync({ stdin, define, bundle: true, write: false, logLevel: 'error' }).outputFiles;
  return `<script src="${site.file(path, 'text/javascript', text)}"></script>`;
}

export const expectNames = (agent, site, names) => eventually(() => agent.names(site)).toEqual(names);
