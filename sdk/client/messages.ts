// What the worker sends unasked. `src/messages.rs` lists what it takes.
import { describeThrown } from '../../content/page/describe.js';
import type { McpNotification } from './mcp-types.js';
import type { ConnectionStatus } from './types.js';

/** A user, or nobody. */
export type Owner = string | null;

export interface Credential {
  owner: Owner;
  token: string | null;
  since: number;
  expires?: number;
}

export interface Call {
  type: 'call';
  callId: number;
  name: string;
  input: Record<string, unknown>;
  deadline: number;
  owner: Owner;
}

export type Greeting = { type: 'ready'; version: string; lock?: string } | { type: 'failed'; error: string };

export type FromWorker =
  | Call
  | { type: 'cancel'; callId: number }
  | { type: 'link'; credential: Credential; status: ConnectionStatus }
  | { type: '/#/mcp/notification'; connectionId: string; payload: McpNotification };

export type ToWorker = { type: string } & Record<string, unknown>;

/** A snapshot as plain JSON, with no lone surrogates, which Rust's strings cannot hold. */
export function plain<T>(value: T): T {
  const wellFormed = (_: string, item: unknown): unknown => (typeof item === 'string' ? item.toWellFormed() : item);
  return JSON.parse(JSON.stringify(value, wellFormed)) as T;
}

export const messageOf = (error: unknown): string => describeThrown(error).message;
