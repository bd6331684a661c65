// The page's console: what calls write to it, and showing the calls themselves in it.
import type { Run } from '../wire.ts';
import type { Call } from './call.ts';
import { describe } from './describe.ts';

const LEVELS = ['debug', 'error', 'info', 'log', 'warn'] as const;
const MAX_LINE_LENGTH = 2000;
const { info } = console;

/** Copies console output to the calls that `listeners` names, until the returned function is called. */
export function captureConsole(listeners: () => Call[]): () => void {
  let capturing = true;
  const restorers = LEVELS.map((level) => {
    const original = console[level];
    const capture = (...values: unknown[]): void => {
      const calls = capturing ? listeners().filter((call) => call.wantsConsole) : [];
      if (calls.length > 0) {
        // Describing a value runs its getters, which may log in turn.
        capturing = false;
        const text = format(values).slice(0, MAX_LINE_LENGTH);
        capturing = true;
        for (const call of calls) call.logged(level, text);
      }
      original.apply(console, values);
    };
    Reflect.set(console, level, capture);
    // If the page has wrapped ours meanwhile, its wrapper stays.
    return () => console[level] === capture && Reflect.set(console, level, original);
  });
  return () => {
    capturing = false;
    for (const restore of restorers) restore();
  };
}

function format([first, ...rest]: unknown[]): string {
  const substitute = (specifier: string): string => {
    if (rest.length === 0) return specifier;
    const value = rest.shift();
    return specifier === '%c' ? '' : describe(value);
  };
  const start = typeof first === 'string' ? first.replace(/%[sdifoOc]/g, substitute) : describe(first);
  return [start, ...rest.map(describe)].join(' ');
}

/** Shows a step of a call, if the user has asked for that. */
export function mirror({ mirrorAs, operation }: Run, verb: string, value?: unknown): void {
  if (mirrorAs === null) return;
  const [target] = Object.values(operation) as { name?: string; uri?: string }[];
  info.call(console, '[Tabmux] %s → %s %s', mirrorAs, target?.name ?? target?.uri, verb, value);
}
