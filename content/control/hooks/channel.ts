// Between the two worlds. Only text crosses in every browser.
import type { Happening, Watch } from '../wire.ts';

export interface Messages {
  /** To the hooks, which answer at once with `timers`. */
  watch: Watch;
  timers: number;
  happening: Happening;
}

/** After a pulse, the page counts as worked by an agent for this long. */
export const WATCH_MS = 1_500;

export function say<Name extends keyof Messages>(name: Name, message: Messages[Name]): void {
  dispatchEvent(new CustomEvent(`tabmux-control-${name}`, { detail: JSON.stringify(message) }));
}

export function hear<Name extends keyof Messages>(name: Name, listener: (message: Messages[Name]) => void): void {
  addEventListener(`tabmux-control-${name}`, (event) =>
    listener(JSON.parse((event as CustomEvent<string>).detail) as Messages[Name]),
  );
}
