// JSON-RPC with an MCP server in this page, over MCP-B's Tab Transport. The worker does the
// handshake and reads the lists (`src/server.rs`).
import type { Operation, ServerEvent } from '../wire.ts';
import { clearTimeout, isObject, setTimeout } from './builtins.ts';
import { Refusal } from './call.ts';
import type { Job } from './calls.ts';
import type { ExecuteOptions, Progress } from './registry.ts';

const DEFAULT_CHANNEL = 'mcp-default';
/** Fired at the window when a userscript that listened for messages has ended. */
export const SERVER_MAY_BE_GONE = 'tabmux:server-may-be-gone';
const ROLL_CALL_MS = 1000;
const CROWDED =
  'Two MCP servers answer on one channel of the Tab Transport, so each call could run twice. Their tools are withheld. Reload the page; if that does not help, remove one of them.';

interface Pending {
  method: string;
  options: ExecuteOptions;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class TabTransport {
  readonly #onEvent: (event: ServerEvent) => void;
  readonly #pending = new Map<unknown, Pending>();
  /** The transport has no sessions: every client in the page sees every reply. */
  readonly #idPrefix = `tabmux-${Math.random().toString(36).slice(2)}-`;
  #lastId = 0;
  #channel: unknown;
  readonly #onCrowded: (why: string) => void;
  /** The last `tools/list` that was answered. A second answer gives a second server away. */
  #answered: unknown;
  #crowded = false;
  /** A request that asks whether a server is still there. Any answer will do, however late. */
  #rollCall: { id: string; channel: unknown; timer: number } | undefined;

  constructor(onEvent: (event: ServerEvent) => void, onCrowded: (why: string) => void) {
    this.#onEvent = onEvent;
    this.#onCrowded = onCrowded;
    window.addEventListener(SERVER_MAY_BE_GONE, () => this.#callRoll());
    window.addEventListener('message', (event) => this.hear(event), true);
  }

  get hasServer(): boolean {
    return this.#channel !== undefined && !this.#crowded;
  }

  get isCrowded(): boolean {
    return this.#crowded;
  }

  /** A server announces itself when it starts, so this is only for one that started before us. */
  lookForServer(): void {
    this.#post('mcp-check-ready');
  }

  job(operation: Operation): Job {
    const [method, params] =
      'callTool' in operation
        ? ['tools/call', operation.callTool]
        : 'getPrompt' in operation
          ? ['prompts/get', operation.getPrompt]
          : ['resources/read', operation.readResource];
    return { readOnly: method !== 'tools/call', start: (options) => this.request(method, params, options) };
  }

  request(method: string, params: object, options: ExecuteOptions): Promise<unknown> {
    const id = this.#idPrefix + ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { method, options, resolve, reject });
      options.signal.addEventListener('abort', () => {
        if (!this.#pending.delete(id)) return;
        this.notify('notifications/cancelled', { requestId: id });
        reject(options.signal.reason);
      });
      this.#post({ jsonrpc: '2.0', id, method, params: { ...params, _meta: { progressToken: id } } });
    });
  }

  notify(method: string, params: object = {}): void {
    this.#post({ jsonrpc: '2.0', method, params });
  }

  #post(payload: unknown): void {
    const channel = this.#channel ?? DEFAULT_CHANNEL;
    window.postMessage({ channel, type: 'mcp', direction: 'client-to-server', payload }, '*');
  }

  hear(event: MessageEvent): void {
    if (event.source !== window) return;
    const { type, direction, channel, payload } = isObject(event.data) ? event.data : ({} as Record<string, unknown>);
    if (type !== 'mcp' || direction !== 'server-to-client') return;
    const rollCall = this.#rollCall;
    if (rollCall && channel === rollCall.channel) {
      const isAnswer = isObject(payload) && payload.id === rollCall.id;
      if (isAnswer || payload === 'mcp-server-ready') {
        clearTimeout(rollCall.timer);
        this.#rollCall = undefined;
        // A server that starts instead of answering is a new one.
        if (!isAnswer || this.#crowded) this.#onStopped();
        this.#crowded = false;
        return this.#onReady(channel);
      }
    }
    if (payload === 'mcp-server-ready') return this.#onReady(channel);
    if (channel !== this.#channel) return;
    if (payload === 'mcp-server-stopped') this.#onStopped();
    // A client of the page's own would take our replies for errors.
    else if (isObject(payload) && this.#onRpc(payload)) event.stopImmediatePropagation();
  }

  #onReady(channel: unknown): void {
    this.#channel ??= channel;
    if (this.hasServer && channel === this.#channel) this.#onEvent('ready');
  }

  #callRoll(): void {
    if (this.#channel === undefined) return;
    clearTimeout(this.#rollCall?.timer);
    const id = this.#idPrefix + ++this.#lastId;
    this.#rollCall = { id, channel: this.#channel, timer: setTimeout(() => this.#onStopped(), ROLL_CALL_MS) };
    this.#post({ jsonrpc: '2.0', id, method: 'tools/list', params: {} });
  }

  #onStopped(): void {
    this.#channel = undefined;
    this.#crowded = false;
    this.#withdraw();
  }

  #withdraw(): void {
    this.#onEvent('stopped');
    for (const { reject } of this.#pending.values()) {
      reject(
        new Refusal('outcomeUnknown', "The page's MCP server stopped during the call, so its outcome is unknown."),
      );
    }
    this.#pending.clear();
  }

  /** Says whether the message was for us alone. */
  #onRpc({ id, method, params, result, error }: Record<string, unknown>): boolean {
    const { progressToken, level, data } = isObject(params) ? params : ({} as Record<string, unknown>);
    if (method === undefined) {
      const pending = this.#pending.get(id);
      if (pending?.method === 'tools/list') {
        this.#answered = id;
      } else if (id !== undefined && id === this.#answered && !this.#crowded) {
        this.#crowded = true;
        this.#withdraw();
        this.#onCrowded(CROWDED);
      }
      // The transport makes this success up at `beforeunload`. The worker learns what really happened.
      if (isObject(result) && isObject(result.metadata) && result.metadata.navigationInterrupted)
        return pending !== undefined;
      if (error) pending?.reject(error);
      else pending?.resolve(result);
      return this.#pending.delete(id);
    }
    if (method === 'notifications/progress') {
      this.#pending.get(progressToken)?.options.reportProgress(params as Progress);
      return this.#pending.has(progressToken);
    }
    if (method === 'notifications/message') {
      for (const { options } of this.#pending.values()) options.log(String(level), data);
    } else if (method === 'ping') {
      this.#post({ jsonrpc: '2.0', id, result: {} });
    } else if (typeof method === 'string' && id === undefined) {
      this.#onEvent({ notified: method });
    }
    return false;
  }
}
