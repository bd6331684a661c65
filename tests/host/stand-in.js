import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { EXTENSION_ID } from '../support/paths.js';

export const ORIGIN = 'https://shop.example';
export const text = (value) => ({ content: [{ type: 'text', text: value }] });

/** A tool as the extension lists it. */
export function listed(ownName, { origin = ORIGIN, ...definition } = {}) {
  const name = `${new URL(origin).hostname.replaceAll('.', '_')}__${ownName}`;
  const meta = { 'tabmux/origin': origin, 'tabmux/name': ownName };
  const mcp = {
    name,
    description: `The ${ownName} tool`,
    inputSchema: { type: 'object', properties: {} },
    _meta: meta,
    ...definition,
  };
  return { name, origin, ownName, mcp };
}

/**
 * Plays the extension to the real native host, for what a real one cannot be made to do: speak
 * another protocol, or answer at a chosen moment. A call returns its argument `result`, or hangs.
 */
export class StandIn {
  heard = [];
  #unread = Buffer.alloc(0);

  static async start(
    home,
    {
      tools = [],
      protocol = 1,
      label = 'Stand-in',
      args = [`chrome-extension://${EXTENSION_ID}/`],
      version = `${protocol}.0.0`,
      command: [program, ...given] = home.command,
    } = {},
  ) {
    const browser = Object.assign(new StandIn(), {
      label,
      host: spawn(program, [...given, ...args], { env: home.env }),
    });
    browser.exited = once(browser.host, 'exit');
    browser.host.stdout.on('data', (bytes) => browser.#read(bytes));
    await once(browser.host.stdout, 'data');
    browser.send({ hello: { protocol, version, profileId: 'standin' } });
    if (protocol === 1) browser.open(...tools);
    return browser;
  }

  /** Adds tools, and shows them as those of the one tab, whose handle is the label. */
  open(...tools) {
    const tab = {
      tab: this.label,
      origin: tools[0]?.origin ?? ORIGIN,
      url: '',
      title: '',
      state: 'live',
      tools: tools.map((tool) => tool.name),
    };
    this.send({
      catalog: { tools: { put: tools, remove: [] }, overview: { browser: this.label, tabs: [tab], waiting: [] } },
    });
  }

  send(...messages) {
    const frame = Buffer.from(JSON.stringify(JSON.stringify(messages)));
    this.host.stdin.write(Buffer.concat([Buffer.from(Uint32Array.of(frame.length).buffer), frame]));
  }

  /** What the host has sent of one kind: `call`, `cancel`, `clients`. */
  all(kind) {
    return this.heard.filter((message) => kind in message).map((message) => message[kind]);
  }

  #read(bytes) {
    this.#unread = Buffer.concat([this.#unread, bytes]);
    while (this.#unread.length >= 4 && this.#unread.length >= 4 + this.#unread.readUInt32LE()) {
      const end = 4 + this.#unread.readUInt32LE();
      for (const message of JSON.parse(JSON.parse(this.#unread.subarray(4, end)))) this.#hear(message);
      this.#unread = this.#unread.subarray(end);
    }
  }

  #hear(message) {
    this.heard.push(message);
    if (message.request?.request === 'ping') this.send({ answer: { id: message.request.id, answer: { Ok: null } } });
    const { id, operation } = message.call ?? {};
    const { result, updates = [] } = operation?.callTool?.arguments ?? {};
    if (result) this.reply(id, result, updates);
  }

  reply(id, result, updates = []) {
    const reply = { id, outcome: { Ok: result }, tab: this.label, notice: null };
    this.send(...updates.map((update) => ({ update: { id, update } })), { reply });
  }

  fail(id, kind) {
    this.send({
      reply: { id, outcome: { Err: { kind, message: `${this.label}: ${kind}` } }, tab: null, notice: null },
    });
  }

  async close() {
    this.host.stdin.destroy();
    return (await this.exited)[0];
  }
}
