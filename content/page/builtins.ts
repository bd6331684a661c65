// Saved before the page's scripts run: test clocks, old libraries and frameworks replace these.
export const { parse, stringify } = JSON;
export const { now } = Date;
export const queueMicrotask = globalThis.queueMicrotask.bind(globalThis);
export const setTimeout = globalThis.setTimeout.bind(globalThis);
export const clearTimeout = globalThis.clearTimeout.bind(globalThis);
const { MessageChannel } = globalThis;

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
