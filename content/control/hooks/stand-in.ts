// What the debugger would report, where there is none: the console, requests and dialogs.
import { describe } from '../../page/describe.ts';
import type { Happening } from '../wire.ts';
import { say } from './channel.ts';
import { wrap } from './wrap.ts';

const TEXT_CHARS = 1_000;

const report = (happening: Happening): void => say('happening', happening);
const words = (values: unknown[]): string => values.map(describe).join(' ').slice(0, TEXT_CHARS);

function watchConsole(): void {
  let isDescribing = false;
  for (const level of ['debug', 'error', 'info', 'log', 'warn'] as const) {
    wrap(console, level, (proceed, values) => {
      // Describing a value runs its getters, which may log in turn.
      if (!isDescribing) {
        isDescribing = true;
        report({ console: { level, text: words(values) } });
        isDescribing = false;
      }
      return proceed();
    });
  }
  addEventListener('error', ({ error, message }) => report({ uncaught: words([error ?? message]) }));
  addEventListener('unhandledrejection', ({ reason }) => report({ uncaught: words([reason]) }));
}

/** Gives the function that ends it. */
function begin(method: unknown, url: unknown, kind: string): (status: string) => void {
  const key = String(Math.random());
  report({
    request: {
      key,
      method: String(method).toUpperCase(),
      url: URL.parse(String(url), document.baseURI)?.href ?? '',
      kind,
    },
  });
  return (status) => {
    report({ response: { key, status } });
    report({ requestEnded: { key } });
  };
}

function watchRequests(): void {
  wrap(window, 'fetch', (proceed, [resource, options]) => {
    const request = resource instanceof Request ? resource : undefined;
    const end = begin(
      (options as RequestInit | undefined)?.method ?? request?.method ?? 'GET',
      request?.url ?? resource,
      'fetch',
    );
    const fail = (error: unknown): never => {
      end('failed');
      throw error;
    };
    return (proceed() as Promise<Response>).then((response) => (end(String(response.status)), response), fail);
  });
  const opened = new WeakMap<XMLHttpRequest, unknown[]>();
  wrap(XMLHttpRequest.prototype, 'open', (proceed, values, request) => (opened.set(request, values), proceed()));
  wrap(XMLHttpRequest.prototype, 'send', (proceed, _, request) => {
    const [method, url] = opened.get(request) ?? [];
    const end = begin(method, url, 'xhr');
    request.addEventListener('loadend', () => end(String(request.status || 'failed')), { once: true });
    return proceed();
  });
}

/** `takeAnswer` gives the text to accept with, `null` to dismiss, or nothing if the user is to answer. */
export function standIn(takeAnswer: () => string | null | undefined): void {
  watchConsole();
  watchRequests();
  for (const kind of ['alert', 'confirm', 'prompt'] as const) {
    wrap(window, kind, (proceed, [message = '', suggestion = '']) => {
      const answer = takeAnswer();
      if (answer === undefined) return proceed();
      report({ dialog: { kind, message: words([message]), answer: answer !== null || kind === 'alert' } });
      return { alert: undefined, confirm: answer !== null, prompt: answer === '' ? suggestion : answer }[kind];
    });
  }
}
