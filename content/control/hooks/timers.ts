// The short timers that a step's input has set off: a debounced search, a menu that opens late.
import { wrap } from './wrap.ts';

const LONGEST_MS = 500;
/** A timer that is set this soon after input is taken to be its doing. */
const CAUSE_MS = 60;
/** More timers in a row than this are a loop. */
const LONGEST_CHAIN = 2;
const INPUT = ['pointerover', 'pointerdown', 'click', 'keydown', 'keyup', 'input', 'change', 'scroll', 'drop'];

export const pendingTimers = new Set<unknown>();
const scheduled = new Map<unknown, { due: number; run: () => void }>();

/** For a hidden page, whose timers the browser holds back for up to a minute. */
export function runDueTimers(): void {
  const due = [...scheduled].filter(([, timer]) => timer.due <= performance.now());
  for (const [id, { run }] of due.toSorted(([, one], [, other]) => one.due - other.due)) {
    if (!scheduled.has(id)) continue;
    try {
      run();
    } catch (error) {
      reportError(error);
    }
  }
}

export function watchTimers(isWatching: () => boolean): void {
  let [lastInput, chain] = [0, 0];
  const noteInput = ({ type }: Event): void => {
    // What the pointer set off on its way to a click, such as a tooltip, is not worth waiting for.
    if (type === 'pointerdown') pendingTimers.clear();
    lastInput = performance.now();
  };
  for (const type of INPUT) addEventListener(type, noteInput, { capture: true, passive: true });

  wrap(window, 'setTimeout', (proceed, [callback, delay, ...rest]) => {
    if (typeof callback !== 'function' || !isWatching()) return proceed();
    const isCaused = chain > 0 ? chain < LONGEST_CHAIN : performance.now() < lastInput + CAUSE_MS;
    const place = isCaused ? chain + 1 : LONGEST_CHAIN;
    const run = (): void => {
      clear(id as number);
      chain = place;
      try {
        callback.apply(window, rest);
      } finally {
        chain = 0;
      }
    };
    const id = proceed([run, delay]);
    scheduled.set(id, { due: performance.now() + (Number(delay) || 0), run });
    if (isCaused && !(Number(delay) > LONGEST_MS)) pendingTimers.add(id);
    return id;
  });
  wrap(window, 'setInterval', (proceed, [callback, delay, ...rest]) => {
    if (typeof callback !== 'function' || !isWatching()) return proceed();
    const schedule = (): unknown => scheduled.set(id, { due: performance.now() + (Number(delay) || 0), run });
    const run = (): void => (schedule(), callback.apply(window, rest));
    const id = proceed([run, delay]);
    schedule();
    return id;
  });
  for (const name of ['clearTimeout', 'clearInterval'] as const)
    wrap(window, name, (proceed, [id]) => (pendingTimers.delete(Number(id)), scheduled.delete(Number(id)), proceed()));
  // Not whatever the page may put in its place.
  const clear = clearTimeout;
}
