import type { UserEvent } from '../../content/shared/events.js';

export type * from '../../content/shared/events.js';

export type WorkerKind = 'shared' | 'service';

export interface InitOptions {
  /** The proxy. Without it, events and the MCP client still work. */
  backendWsUrl?: string;
  /** As `setAuthToken()`, so `null` signs out. */
  token?: string | null;
  /** Names the holder of a token that is no JWT. */
  user?: string;
  /** `mcp-fe` for a deployed MCP-FE proxy. */
  framing?: 'tabmux' | 'mcp-fe';
  /** Where to look first for `tabmux-worker.js`. Its `.wasm` file must be beside it. */
  workerUrl?: string;
  /** Use only this kind of worker. */
  worker?: WorkerKind;
  /** `false` keeps the tools of `document.modelContext` from the proxy. */
  modelContext?: boolean;
  /** Log each step to the console. */
  debug?: boolean;
  /** How long the worker may take to start, and to answer. 10 s by default. */
  requestTimeoutMs?: number;
  /** How long one of this page's tools may run. 60 s by default. */
  callTimeoutMs?: number;
  retention?: { maxEvents?: number; maxAgeMs?: number };
}

export interface ConnectionStatus {
  state: 'disconnected' | 'connecting' | 'unauthenticated' | 'connected' | 'reconnecting';
  connected: boolean;
  /** Why the last attempt failed. */
  error: string | null;
}

export interface Attempt {
  kind: WorkerKind;
  url: string;
  /** Absent for the attempt that worked. */
  error?: string;
}

export interface Diagnostics {
  attempts: Attempt[];
  /** The latest 200 lines. */
  log: string[];
}

export interface PageTool<Input = Record<string, unknown>> {
  name: string;
  title?: string;
  description: string;
  inputSchema?: object;
  outputSchema?: object;
  annotations?: Record<string, unknown>;
  /** May give an MCP result, a string or any other JSON. */
  execute(input: Input, context: { signal: AbortSignal }): unknown;
}

export interface EventFilter {
  type?: UserEvent['type'];
  /** A part of the path. */
  path?: string;
  /** A part of the element's tag, id, class or text, in any case. */
  element?: string;
  startTime?: number;
  endTime?: number;
  /** 100 by default, and at most 10,000. */
  limit?: number;
}
