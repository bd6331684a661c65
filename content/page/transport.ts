// JSON-RPC with an MCP server in this page, over MCP-B's Tab Transport. The worker does the
// handshake and reads the lists (`src/server.rs`).
import type { Operation, ServerEvent } from '../wire.ts';
import { isObject } from './builtins.ts';
import { Refusal } from './call.ts';
import type { Job } from './calls.ts';
import type { ExecuteOptions, Progress } from './registry.ts';

const DEFAULT_CHANNEL = 'mcp-default';

interface Pending {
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

  constructor(onEvent: (event: ServerEvent) => void) {
    this.#onEvent = onEvent;
    window.addEventListener('message', (event) => this.#onMessage(event), true);
  }

  get hasServer(): boolean {
    return this.#channel !== undefined;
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
      this.#pending.set(id, { options, resolve, reject });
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

  #onMessage(event: MessageEvent): void {
    if (event.source !== window) return;
    const { type, direction, channel, payload } = isObject(event.data) ? event.data : ({} as Record<string, unknown>);
    if (type !== 'mcp' || direction !== 'server-to-client') return;
    if (payload === 'mcp-server-ready') this.#channel ??= channel;
    if (!this.hasServer || channel !== this.#channel) return;
    if (payload === 'mcp-server-ready') this.#onEvent('ready');
    else if (payload === 'mcp-server-stopped') this.#onStopped();
    // A client of the page's own would take our replies for errors.
    else if (isObject(payload) && this.#onRpc(payload)) event.stopImmediatePropagation();
  }

  #onStopped(): void {
    this.#channel = undefined;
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
