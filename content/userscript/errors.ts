// Notices a script's uncaught errors, a syntax error too.

export interface Fault {
  message: string;
  line: number | null;
}

/** From a script in the page's world, which has no port, to its reporter. The detail is JSON. */
export const faultEvent = (): string => `tabmux-error-${launch.revision}`;

/** Where the world is `shared` with others, only errors that pass through the script count. */
export function watchErrors(report: (fault: Fault) => void, shared: boolean, signal: AbortSignal): void {
  const notice = (message: () => string, line: number | null): void => {
    if (line !== null || !shared) report({ message: message(), line });
  };
  const onError = ({ message, filename, lineno, error }: ErrorEvent): void =>
    notice(() => message.replace(/^Uncaught /, ''), filename === launch.file ? lineno : lineIn(error));
  const onRejection = ({ reason }: PromiseRejectionEvent): void => notice(() => String(reason), lineIn(reason));
  addEventListener('error', (event) => event instanceof ErrorEvent && onError(event), { signal });
  addEventListener('unhandledrejection', onRejection, { signal });
}

export const faultOf = (thrown: unknown): Fault => ({ message: String(thrown), line: lineIn(thrown as Error) });

function lineIn(error: { stack?: unknown } | undefined): number | null {
  const place = typeof error?.stack === 'string' ? error.stack.split(`${launch.file}:`)[1] : undefined;
  return place === undefined ? null : Number.parseInt(place);
}
