// A typed face for the worker's connection to an MCP server.
import type * as Mcp from './mcp-types.js';
import type { Owner } from './messages.js';
import type { Session } from './session.js';

const CONNECT_TIMEOUT_MS = 15_000;
const REQUEST_TIMEOUT_MS = 60_000;
const MAX_PAGES = 1000;

export interface RequestOptions {
  signal?: AbortSignal;
  /** 60 s by default. */
  timeoutMs?: number;
  onProgress?(progress: Mcp.McpProgress): void;
}

interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

/** The server answered with a JSON-RPC error. */
export class McpError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor({ code, message, data }: RpcError) {
    super(message);
    this.name = 'McpError';
    this.code = code;
    this.data = data;
  }
}

interface Connected {
  connectionId: string;
  server: Mcp.McpServerInfo;
}

/** What a connection needs of its `WorkerClient`. */
export interface Host {
  session(): Promise<Session>;
  owner(): Owner;
  /** The page's open connections. */
  connections: Set<McpConnection>;
}

let lastRequestId = 0;

export class McpConnection {
  /** The same in every tab that shares the connection. */
  connectionId = '';
  server!: Mcp.McpServerInfo;
  readonly #host: Host;
  readonly #target: { targetUrl: string; headers?: Record<string, string> };
  readonly #listeners = new Set<(notification: Mcp.McpNotification) => void>();
  #session?: Session;
  #owner: Owner = null;

  /** @internal */
  constructor(host: Host, targetUrl: string, headers?: Record<string, string>) {
    this.#host = host;
    this.#target = { targetUrl, headers };
  }

  /** @internal Connects, and again after the worker has restarted or the page's user has changed. */
  async open(): Promise<Session> {
    const session = await this.#host.session();
    const owner = this.#host.owner();
    if (session !== this.#session || owner !== this.#owner) {
      const connected = await session.exchange<Connected>(
        { type: '/#/mcp/connect', ...this.#target },
        CONNECT_TIMEOUT_MS,
      );
      if (session === this.#session && connected.connectionId !== this.connectionId) this.#disconnect();
      ({ connectionId: this.connectionId, server: this.server } = connected);
      this.#session = session;
      this.#owner = owner;
    }
    return session;
  }

  /** @internal */
  deliver(connectionId: string, notification: Mcp.McpNotification): void {
    if (connectionId !== this.connectionId || this.#session?.ended.aborted) return;
    for (const listener of this.#listeners) listener(notification);
  }

  /** Gives a function that stops listening. */
  onNotification(listener: (notification: Mcp.McpNotification) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async request<Result = unknown>(method: string, params: object = {}, options: RequestOptions = {}): Promise<Result> {
    if (!this.#host.connections.has(this)) throw new Error('This MCP connection is closed.');
    const { signal, timeoutMs = REQUEST_TIMEOUT_MS, onProgress } = options;
    const session = await this.open();
    const requestId = ++lastRequestId;
    const stopListening = this.onNotification((news) => {
      if (news.params?.progressToken === requestId) onProgress?.(news.params as unknown as Mcp.McpProgress);
    });
    const payload = { method, params: onProgress ? { ...params, _meta: { progressToken: requestId } } : params };
    const message = { type: '/#/mcp/request', connectionId: this.connectionId, requestId, payload };
    const response = await session
      .exchange<{ payload: { result: Result; error?: RpcError } | null }>(message, timeoutMs, signal)
      .catch((error: unknown) => {
        session.tell({ type: '/#/mcp/cancel', requestId });
        throw error;
      })
      .finally(stopListening);
    if (response.payload?.error) throw new McpError(response.payload.error);
    return response.payload?.result as Result;
  }

  listTools(): Promise<Mcp.McpTool[]> {
    return this.#list('tools/list', 'tools');
  }

  callTool(name: string, input: object = {}, options?: RequestOptions): Promise<Mcp.McpToolResult> {
    return this.request('tools/call', { name, arguments: input }, options);
  }

  listResources(): Promise<Mcp.McpResource[]> {
    return this.#list('resources/list', 'resources');
  }

  listResourceTemplates(): Promise<Mcp.McpResourceTemplate[]> {
    return this.#list('resources/templates/list', 'resourceTemplates');
  }

  readResource(uri: string, options?: RequestOptions): Promise<{ contents: Mcp.McpResourceContents[] }> {
    return this.request('resources/read', { uri }, options);
  }

  listPrompts(): Promise<Mcp.McpPrompt[]> {
    return this.#list('prompts/list', 'prompts');
  }

  getPrompt(name: string, input: Record<string, string> = {}, options?: RequestOptions): Promise<Mcp.McpPromptResult> {
    return this.request('prompts/get', { name, arguments: input }, options);
  }

  /** The worker ends the MCP session once no tab uses it. */
  close(): void {
    const { connections } = this.#host;
    connections.delete(this);
    if ([...connections].some((other) => other.connectionId === this.connectionId)) return;
    this.#disconnect();
  }

  #disconnect(): void {
    this.#session?.tell({ type: '/#/mcp/disconnect', connectionId: this.connectionId });
  }

  async #list<Item>(method: string, key: string): Promise<Item[]> {
    const pages: Item[][] = [];
    const cursors = new Set<unknown>();
    let cursor: unknown;
    do {
      cursors.add(cursor);
      if (pages.length === MAX_PAGES) throw new Error(`${method} has more than ${MAX_PAGES} pages.`);
      const page = await this.request<Record<string, unknown>>(method, { cursor });
      pages.push(page[key] as Item[]);
      cursor = page.nextCursor;
    } while (typeof cursor === 'string' && !cursors.has(cursor));
    // A server that ignores its own cursor has sent a page twice.
    return [...new Map(pages.flat().map((item) => [JSON.stringify(item), item])).values()];
  }
}
