import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from './agent.js';
import { BINARY } from './paths.js';

/** A throw-away user: the folder in which browsers, commands and MCP clients find each other. */
export class Home {
  #agents = [];
  /** How this user runs `tabmux`. */
  command = [BINARY];

  /** With `tabmuxHome: false` only HOME is set, as for a real user. */
  constructor({ tabmuxHome = true } = {}) {
    this.dir = mkdtempSync(join(tmpdir(), 'tabmux-'));
    // With no bus there is no keychain, so no test writes to that of the person who runs it.
    const DBUS_SESSION_BUS_ADDRESS = `unix:path=${this.dir}/no-bus`;
    this.env = {
      PATH: process.env.PATH,
      HOME: this.dir,
      DBUS_SESSION_BUS_ADDRESS,
      ...(tabmuxHome && { TABMUX_HOME: this.dir }),
    };
  }

  /** Runs `tabmux` to its end: `{code, stdout, stderr}`. */
  cli(...args) {
    const [program, ...given] = this.command;
    return new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile(program, [...given, ...args], { env: this.env, maxBuffer: 1 << 27 }, done).stdin.end();
    });
  }

  /** The official MCP client, on `tabmux mcp` with these arguments. */
  async connect(args = [], name = 'test-client') {
    const agent = new Agent(new Client({ name, version: '1' }));
    const [command, ...given] = this.command;
    await agent.mcp.connect(new StdioClientTransport({ command, args: [...given, 'mcp', ...args], env: this.env }));
    this.#agents.push(agent);
    return agent;
  }

  /** The same, on the URL of `tabmux serve`. */
  async connectOverHttp(url, token, name = 'test-client') {
    const agent = new Agent(new Client({ name, version: '1' }));
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await agent.mcp.connect(new StreamableHTTPClientTransport(url, { requestInit }));
    this.#agents.push(agent);
    return agent;
  }

  async disconnectAll() {
    await Promise.all(this.#agents.splice(0).map((agent) => agent.mcp.close()));
  }

  async remove() {
    await this.disconnectAll();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }
}
