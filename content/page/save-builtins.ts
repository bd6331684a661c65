import type { Builtins } from './hook.ts';

/** As they are when the script that imports this begins. */
export const BUILTINS: Builtins = [
  JSON.parse,
  JSON.stringify,
  Date.now,
  queueMicrotask,
  setTimeout,
  clearTimeout,
  MessageChannel,
  // A server that imports the SDK may have none.
  globalThis.CustomEvent,
];
