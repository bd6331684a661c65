// Three ways to read and work a page, each with a headless Chromium of its own. Each has
// `definitions()`, `signIn(gitea)`, `goto(url)`, `read()`, `openAndClose(title)` and `stop()`.

import { execFile } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { step, Tab } from '../../tests/control/tab.js';
import { PASSWORD, USER } from '../../tests/interop/apps/app.js';
import { textOf } from '../../tests/support/agent.js';
import { BareBrowser } from '../../tests/support/bare-browser.js';
import { CHROMIUM, chromiumFlags } from '../../tests/support/browser.js';
import { Home } from '../../tests/support/home.js';
import { fromRoot } from '../../tests/support/paths.js';

const [WIDTH, HEIGHT] = [1280, 720];
const peerFile = (path) => fromRoot(`bench/node_modules/${path}`);

export class Tabmux {
  name = 'Tabmux';
  home = new Home();

  async signIn({ origin }) {
    this.browser = await BareBrowser.launch(this.home, { args: [`--window-size=${WIDTH},${HEIGHT + 140}`] });
    this.agent = await this.home.connect();
    this.tab = await Tab.open(this.home, this.agent, `${origin}/user/login`);
    await this.tab.act(
      step('fill', 'css=#user_name', USER),
      step('fill', 'css=#password', PASSWORD),
      step('press', undefined, 'Enter'),
    );
  }

  async definitions() {
    return (await this.agent.mcp.listTools()).tools;
  }

  goto(url) {
    return this.tab.act(step('goto', undefined, url));
  }

  read() {
    return this.tab.read();
  }

  openAndClose(title) {
    return this.tab.act(
      step('click', 'link "New Issue"'),
      step('fill', 'textbox "Title"', title),
      step('click', 'button "Create Issue"'),
      step('click', 'button "Close Issue"'),
    );
  }

  async stop() {
    await this.browser?.close();
    await this.home.remove();
  }
}

export class AgentBrowser {
  name = 'agent-browser';
  home = new Home();
  #program = peerFile(`agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);

  async #run(...args) {
    const flags = '--no-sandbox,--disable-background-networking,--disable-component-update';
    const env = { ...this.home.env, AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM, AGENT_BROWSER_ARGS: flags };
    return (await promisify(execFile)(this.#program, args, { env, cwd: this.home.dir })).stdout;
  }

  async signIn({ origin }) {
    chmodSync(this.#program, 0o755);
    await this.goto(`${origin}/user/login`);
    const commands = [`fill #user_name ${USER}`, `fill #password ${PASSWORD}`, 'press Enter', 'wait .dashboard'];
    await this.#run('batch', '--bail', ...commands);
  }

  definitions() {}

  goto(url) {
    return this.#run('open', url);
  }

  read() {
    return this.#run('snapshot');
  }

  openAndClose(title) {
    const click = (role, name) => `find role ${role} click --name "${name}"`;
    const commands = [
      click('link', 'New Issue'),
      'wait #issue_title',
      'wait --load load',
      `fill #issue_title "${title}"`,
      click('button', 'Create Issue'),
      'wait #status-button',
      'wait --load load',
      click('button', 'Close Issue'),
      'wait #status-button[value=reopen]',
    ];
    return this.#run('batch', '--bail', ...commands);
  }

  async stop() {
    await this.#run('close').catch(() => {});
    await this.home.remove();
  }
}

export class PlaywrightMcp {
  name = 'Playwright MCP';
  home = new Home();
  client = new Client({ name: 'bench', version: '1' });

  async #call(name, args) {
    const result = await this.client.callTool({ name: `browser_${name}`, arguments: args });
    if (result.isError) throw new Error(textOf(result));
    return textOf(result);
  }

  async signIn({ origin }) {
    const config = join(this.home.dir, 'config.json');
    const launchOptions = {
      executablePath: CHROMIUM,
      headless: true,
      chromiumSandbox: false,
      args: chromiumFlags({ extension: null }),
    };
    writeFileSync(config, JSON.stringify({ browser: { isolated: true, launchOptions } }));
    const args = [peerFile('@playwright/mcp/cli.js'), '--config', config];
    await this.client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: this.home.env, cwd: this.home.dir }),
    );
    await this.goto(`${origin}/user/login`);
    await this.#call('type', { target: '#user_name', text: USER });
    await this.#call('type', { target: '#password', text: PASSWORD, submit: true });
  }

  async definitions() {
    return (await this.client.listTools()).tools;
  }

  goto(url) {
    return this.#call('navigate', { url });
  }

  read() {
    return this.#call('snapshot', {});
  }

  async openAndClose(title) {
    await this.#call('click', { target: 'role=link[name="New Issue"]' });
    await this.#call('type', { target: '#issue_title', text: title });
    await this.#call('click', { target: 'role=button[name="Create Issue"]' });
    await this.#call('click', { target: 'role=button[name="Close Issue"]' });
  }

  async stop() {
    await this.client.close();
    await this.home.remove();
  }
}
