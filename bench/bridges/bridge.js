import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { BareBrowser } from '../../tests/support/bare-browser.js';
import { Home } from '../../tests/support/home.js';
import { Site } from '../../tests/support/site.js';
import { until } from '../timing.js';

/** The page that every bridge serves. Results are MCP content, the one form that all of them pass on. */
function pageTools() {
  const context = document.modelContext ?? navigator.modelContext;
  const add = (name, field, type, respond) =>
    context.registerTool({
      name,
      description: `Answers with the ${name} of its ${field}`,
      inputSchema: {
        type: 'object',
        properties: { [field]: { type, description: `The ${field}` } },
        required: [field],
      },
      execute: (input) => ({ content: [{ type: 'text', text: respond(input[field]) }] }),
    });
  window.addEcho = (name) => void add(name, 'text', 'string', (text) => text);
  window.addFiller = (name) => void add(name, 'size', 'integer', (size) => 'x'.repeat(size));
}

/**
 * One way from an MCP client to a page's tools, with a browser of its own. A subclass has a `name`,
 * the `command` of its stdio server, and `prepare(profile)`, which gives the browser's options.
 */
export class Bridge {
  home = new Home();
  #tabs = [];
  onListChanged = () => {};

  async start() {
    this.site = await Site.start();
    const profile = mkdtempSync(join(this.home.dir, 'profile-'));
    this.browser = BareBrowser.start(this.home, { profile, extension: null, ...(await this.prepare(profile)) });
    await this.browser.send('Browser.getVersion');
    if (this.hasExtension) await until(() => this.browser.hostId(), `${this.name} starts its host`);
  }

  /** Opens the page and runs `register(data)` in it. */
  async openTab(register, data) {
    const tab = await this.browser.open(
      this.site.page(pageTools, { path: '/tools', body: this.body, headers: this.headers }),
    );
    this.#tabs.push(tab);
    await tab.run(register, data);
    if (this.client) await this.attach(tab);
    return tab;
  }

  /** Whatever a tab must do once the server is up. */
  attach() {}

  async connect() {
    const [command, ...args] = this.command;
    const transport = new StdioClientTransport({ command, args, env: this.home.env, stderr: 'ignore' });
    this.client = new Client({ name: 'bench', version: '1' });
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.onListChanged());
    await this.client.connect(transport);
    this.serverId = transport.pid;
    await Promise.all(this.#tabs.map((tab) => this.attach(tab)));
  }

  /** Every tool, as `{name, call(args)}`. */
  async list() {
    const pages = [await this.client.listTools()];
    while (pages.at(-1).nextCursor) pages.push(await this.client.listTools({ cursor: pages.at(-1).nextCursor }));
    const call = (name) => (args) => this.client.callTool({ name, arguments: args });
    return pages.flatMap((page) => page.tools).map(({ name }) => ({ name, call: call(name) }));
  }

  /** Waits until the page's tool is listed, and gives the function that calls it. */
  async tool(name) {
    const find = async () => (await this.list()).find((tool) => tool.name.endsWith(name));
    return (await until(find, `${this.name} lists ${name}`)).call;
  }

  /** Ends the server and closes the tabs. */
  async reset() {
    await Promise.all(this.#tabs.splice(0).map((tab) => tab.close()));
    await this.client?.close();
    this.client = undefined;
  }

  async stop() {
    await this.client?.close();
    await this.browser?.close();
    this.site?.stop();
    await this.home.remove();
  }
}
