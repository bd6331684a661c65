// Generated from crates/pure/protocol: `UPDATE_WIRE=1 cargo test -p tabmux-userscript`.

export const USERSCRIPT_BYTES = 5242880;

export const PAYLOAD_BYTES = 33554432;

export type RequestId = number;

export type FromScript = { "error": { message: string, line: number | null, } } | { "started": { 
/**
 * By their own names.
 */
tools: Array<string>, } } | { "store": { id: RequestId, entry: Entry, } } | { "fetch": { id: RequestId, request: HttpRequest, } } | { "abort": RequestId };

export type ToScript = { "value": Entry } | "ready" | "retire" | { "stored": { id: RequestId, error: string | null, } } | { "fetched": { id: RequestId, outcome: { Ok : HttpResponse } | { Err : string }, } };

export type Entry = { key: string, 
/**
 * The value as JSON text; `None` once it is deleted.
 */
json: string | null, };

export type HttpRequest = { method: string, url: string, headers: Array<[string, string]>, 
/**
 * In base64.
 */
body: string | null, 
/**
 * Without cookies.
 */
anonymous: boolean, };

export type HttpResponse = { status: number, statusText: string, url: string, headers: Array<[string, string]>, 
/**
 * In base64.
 */
body: string, };
