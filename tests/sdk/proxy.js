import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from '../support/agent.js';
import { BINARY } from '../support/paths.js';

/** `tabmux proxy`, on a loopback port of its own. */
export class Proxy {
  host = '127.0.0.1:0';
  #agents = [];

  constructor(home, args = []) {
    Object.assign(this, { home, args });
  }

  /** A second start takes the same port. */
  async start() {
    const options = { env: this.home.env, stdio: ['ignore', 'ignore', 'pipe'] };
    this.process = spawn(BINARY, ['proxy', '--bind', this.host, ...this.args], options);
    this.exited = once(this.process, 'exit');
    const [line] = await once(createInterface(this.process.stderr), 'line');
    this.host = /ws:\/\/([^/]+)/.exec(line)?.[1];
    if (!this.host) throw new Error(line);
    return Object.assign(this, { wsUrl: `ws://${this.host}/`, mcpUrl: `http://${this.host}/mcp` });
  }

  async token(user, ...args) {
    return (await this.home.cli('proxy', 'token', user, ...args)).stdout.trim();
  }

  /** The official MCP client, as that token's user. */
  async connect(token, mcpUrl = this.mcpUrl, headers = {}) {
    const agent = new Agent(new Client({ name: 'test-client', version: '1' }));
    const requestInit = { headers: { authorization: `Bearer ${token}`, ...headers } };
    await agent.mcp.connect(new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit }));
    this.#agents.push(agent);
    return Object.assign(agent, {
      toolNames: async () => (await agent.mcp.listTools()).tools.map((tool) => tool.name),
      json: async (name, input) => JSON.parse((await agent.call(name, input)).text),
    });
  }

  async health() {
    const response = await fetch(`http://${this.host}/health`);
    return { code: response.status, ...(await response.json()) };
  }

  /** Gives the exit code. */
  async kill(signal = 'SIGKILL') {
    this.process.kill(signal);
    return (await this.exited)[0];
  }

  async stop() {
    await Promise.all(this.#agents.map((agent) => agent.mcp.close()));
    await this.kill();
  }
}
