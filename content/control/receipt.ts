// Tells the worker that its input has come, before the page can answer that input by leaving.
import type { Arrival } from './wire.ts';

const EVENTS: Record<Arrival, string[]> = {
  down: ['pointerdown'],
  up: ['pointerup', 'drop', 'dragend'],
  key: ['keydown'],
  text: ['beforeinput', 'textInput'],
};

let awaited: { sign: (hasArrived: boolean) => void; listening: AbortController } | undefined;

function settle(hasArrived: boolean): void {
  awaited?.listening.abort();
  awaited?.sign(hasArrived);
  awaited = undefined;
}

export function awaitReceipt(sign: (hasArrived: boolean) => void): void {
  settle(false);
  awaited = { sign, listening: new AbortController() };
}

export function expectInput(arrival: Arrival | null): void {
  if (!arrival || !awaited) return settle(false);
  // They come after the guard's, so a press that it swallows has not arrived.
  const options = { capture: true, signal: awaited.listening.signal };
  for (const type of EVENTS[arrival]) addEventListener(type, ({ isTrusted }) => isTrusted && settle(true), options);
  addEventListener('pagehide', () => settle(false), options);
}
