// Text for values from the page. Such a value may throw at any touch; these functions do not.
import { isObject, stringify } from './builtins.ts';

const MAX_LENGTH = 8 * 1024;

const cut = (text: string): string => (text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text);

function firstText(...readers: (() => unknown)[]): string | undefined {
  for (const read of readers) {
    try {
      const text = read();
      if (typeof text === 'string' && text !== '') return cut(text);
    } catch {
      // The next reader may do better.
    }
  }
  return undefined;
}

/** Firefox leaves the message out of a stack. */
const stackOf = (error: Error): string | undefined =>
  error.stack?.includes(error.message) ? error.stack : `${error}\n${error.stack ?? ''}`;

export function describe(value: unknown): string {
  const text = firstText(
    () => value instanceof Error && stackOf(value),
    () => isObject(value) && !(value instanceof Error || value instanceof Node) && stringify(value),
    () => String(value),
  );
  return text ?? '';
}

/** Anything can be thrown, and an error from another frame is no instance of this frame's `Error`. */
export function describeThrown(thrown: unknown): { message: string; stack: string | null } {
  const error = thrown as Partial<Error>;
  const message = firstText(
    () => error.message,
    () => thrown instanceof Error && error.name,
    () => describe(thrown),
  );
  return { message: message ?? 'The tool failed without a message.', stack: firstText(() => error.stack) ?? null };
}
