// Why a page may have no tools. It is only kept, so that a page that throws wakes no worker.
import { describe } from './describe.ts';
import type { Registry } from './registry.ts';

/** Gives a reader of the first uncaught error since the last registration, while there is no tool. */
export function watchForFailure({ tools, watchers }: Registry, earlier: Event[]): () => string | undefined {
  let first: (() => string) | undefined;
  const onError = (event: Event): void => {
    const { target } = event;
    if (event instanceof ErrorEvent) {
      first ??= () => describeError(event);
    } else if (event instanceof PromiseRejectionEvent) {
      first ??= () => describe(event.reason);
    } else if (target instanceof HTMLScriptElement && (!target.src || target.src.startsWith(`${origin}/`))) {
      first ??= () => `The script ${target.src || 'in the page'}, or one that it imports, did not load.`;
    }
  };
  earlier.forEach(onError);
  for (const type of ['error', 'unhandledrejection']) addEventListener(type, onError, true);
  watchers.add((name) => tools.has(name) && (first = undefined));
  return () => (tools.size === 0 ? first?.() : undefined);
}

/** A syntax error, or a thrown string, has no stack that says where it is. */
function describeError({ error, message, filename, lineno }: ErrorEvent): string {
  const text = error instanceof Error ? describe(error) : message;
  return text.includes(filename) ? text : `${text}\n    at ${filename}:${lineno}`;
}
