import { hookOf } from './hook.ts';
import { BUILTINS } from './save-builtins.ts';

// The stub saved them before the page's scripts ran.
const saved = hookOf(globalThis)?.saved ?? BUILTINS;
export const [parse, stringify, now, , , , MessageChannel, CustomEvent] = saved;
// Firefox's worlds refuse to call these on nothing.
export const queueMicrotask = saved[3].bind(globalThis);
export const setTimeout = saved[4].bind(globalThis);
export const clearTimeout = saved[5].bind(globalThis);

/** Resolves after the tasks that are already queued. A hidden tab throttles timers, but not this. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** Whether the text takes more than `limit` bytes of UTF-8. */
export function exceeds(text: string, limit: number): boolean {
  return text.length * 3 > limit && (text.length > limit || new TextEncoder().encode(text).length > limit);
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;
