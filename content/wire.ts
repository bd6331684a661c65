// Generated from crates/pure/protocol: `UPDATE_WIRE=1 cargo test -p tabmux-content`.

export const PORT_NAME = "page";

export const PIECE_IN_BROWSER = 1300000;

export const TOOLS_PER_FRAME = 1000;

export const DEFINITION_BYTES = 262144;

export const PAYLOAD_BYTES = 33554432;

export const CONSOLE_LINES = 100;

export const UPDATES = 10000;

export const UPDATE_BYTES = 2097152;

export const UNKNOWN = "The outcome is unknown: check what it did before calling again.";

export const FORM_WAITS = "The form is filled, and waits for the user to submit it.";

export type Signal = "hello" | "refused" | "sync";

export type ToFrame = { "order": Order } | { "ask": { id: number, method: string, params: Json, } } | { "notify": string };

export type FromFrame = { "report": Report } | { "server": ServerEvent };

export type ServerEvent = "ready" | "stopped" | { "notified": string } | { "answer": { id: number, result: Json | null, } };

export type Order = { "run": Run } | { "cancel": CallId } | { "ping": CallId };

export type Run = { call: CallId, 
/**
 * With the provider's own name or URI.
 */
operation: Operation, 
/**
 * After this the call must not start.
 */
deadline: number, 
/**
 * The caller's label, if the call is to be shown in the page's console.
 */
mirrorAs: string | null, };

export type Report = { "tools": { put: Array<Definition>, remove: Array<string>, } } | { "rejected": { name: string, reason: string | null, } } | { "library": Library } | { "registering": boolean } | { "frozen": boolean } | { "update": { call: CallId, update: Update, } } | { "console": { call: CallId, line: ConsoleLine, } } | { "navigating": Navigation } | { "done": { call: CallId, outcome: Outcome, } };

export type Navigation = { 
/**
 * The call that began it, if one did.
 */
call: CallId | null, 
/**
 * That call is only the likeliest cause.
 */
guessed: boolean, 
/**
 * That call ended as it began it, so none of its requests was cut off.
 */
ended: boolean, sameDocument: boolean, };

export type Library = { resources: Array<Json>, templates: Array<Json>, prompts: Array<Json>, };

export type Outcome = { "returned": Json } | { "threw": { message: string, stack: string | null, } } | { "failed": Failure };

export type ConsoleLine = { 
/**
 * The console method: `log`, `warn`, …
 */
level: string, text: string, };

export type Operation = { "callTool": { name: string, arguments: Json, } } | { "getPrompt": { name: string, arguments: Json, } } | { "readResource": { uri: string, } };

export type Failure = { kind: FailureKind, 
/**
 * What happened and what to do next.
 */
message: string, };

export type FailureKind = "notFound" | "invalidArguments" | "notAllowed" | "declined" | "threw" | "cancelled" | "timedOut" | "unavailable" | "outcomeUnknown" | "limit" | "other";

export type Update = { "progress": { progress: number, total: number | null, message: string | null, } } | { "log": { level: string, data: Json, } };

export type Definition = { name: string, title?: string, description: string, inputSchema?: Json, outputSchema?: Json, annotations?: Json, source: Source, };

export type Source = "script" | "form" | { "userscript": string } | "transport" | "server" | "recorder" | "recipe";

export type CallId = number;

export type Json = unknown;
