// `GM_xmlhttpRequest`. The worker makes the request and checks `@connect`.
import type { Channel, News } from './channel.ts';
import { type HttpRequest, type HttpResponse, PAYLOAD_BYTES } from './wire.ts';

type Ending = 'load' | 'error' | 'timeout' | 'abort';
type Handlers = Partial<Record<`on${Ending | 'readystatechange' | 'loadend'}`, (response: object) => void>>;

export interface Details extends Handlers {
  url: string | URL;
  method?: string;
  headers?: HeadersInit;
  data?: BodyInit;
  anonymous?: boolean;
  cookie?: string;
  timeout?: number;
  responseType?: string;
  overrideMimeType?: string;
  context?: unknown;
}

/** Rejects, as an `Error` with the response's fields, unless the request loads. */
export type Pending = Promise<object> & { abort(): void };

const DONE = 4;
const BASE64_CHUNK = 0x8000;

export class Requests {
  readonly #channel: Channel;
  readonly #open = new Map<number, (ending: Ending, outcome: HttpResponse | string) => void>();

  constructor(channel: Channel) {
    this.#channel = channel;
    channel.listen((news) => this.#hear(news));
  }

  start(details: Details): Pending {
    const id = this.#channel.newId();
    const { promise, resolve, reject } = Promise.withResolvers<object>();
    const cancel = (ending: Ending, why: string): void => {
      if (this.#open.has(id)) this.#channel.send({ abort: id });
      this.#open.get(id)?.(ending, why);
    };
    const timer = details.timeout
      ? setTimeout(cancel, details.timeout, 'timeout', 'The request timed out.')
      : undefined;
    // Made here, so that its stack has the script's line.
    const failure = new Error('The request failed.');
    this.#open.set(id, (ending, outcome) => {
      this.#open.delete(id);
      clearTimeout(timer);
      const common = { readyState: DONE, context: details.context };
      const response =
        typeof outcome === 'string'
          ? Object.assign(failure, common, { message: outcome, error: outcome, status: 0, statusText: '' })
          : Object.assign(readResponse(outcome, details), common);
      (ending === 'load' ? resolve : reject)(response);
      for (const name of ['onreadystatechange', `on${ending}`, 'onloadend'] as const) {
        queueMicrotask(() => details[name]?.(response));
      }
      // A failure that the script has no handler for goes on to be one of its errors.
      if (ending === 'abort' || details[`on${ending}`]) promise.catch(() => {});
    });
    writeRequest(details).then(
      (request) => this.#open.has(id) && this.#channel.send({ fetch: { id, request } }),
      (error: Error) => this.#open.get(id)?.('error', error.message),
    );
    return Object.assign(promise, { abort: () => cancel('abort', 'The request was aborted.') });
  }

  #hear(news: News): void {
    if (news === 'lost') {
      for (const end of this.#open.values()) end('error', 'Tabmux restarted; the request may have been sent.');
    } else if (typeof news === 'object' && 'fetched' in news) {
      const { id, outcome } = news.fetched;
      if ('Ok' in outcome) this.#open.get(id)?.('load', outcome.Ok);
      else this.#open.get(id)?.('error', outcome.Err);
    }
  }
}

async function writeRequest({ url, method = 'GET', headers, data, anonymous, cookie }: Details): Promise<HttpRequest> {
  method = method.toUpperCase();
  // A response encodes any kind of body, and names its type.
  const encoded = data && !['GET', 'HEAD'].includes(method) ? new Response(data) : undefined;
  const allHeaders = new Map([...(encoded?.headers ?? []), ...new Headers(headers)]);
  // The browser would send the user's cookies in their place, and so act for another account.
  if (cookie || allHeaders.has('cookie')) throw new Error('Refused: a request cannot set its own cookies.');
  const bytes = await encoded?.bytes();
  if (bytes && bytes.length > PAYLOAD_BYTES) throw new Error(`A request may have ${PAYLOAD_BYTES >> 20} MB at most.`);
  const body = bytes ? toBase64(bytes) : null;
  return {
    method,
    url: new URL(url, document.baseURI).href,
    headers: [...allHeaders],
    body,
    anonymous: Boolean(anonymous),
  };
}

function readResponse({ status, statusText, url, headers, body }: HttpResponse, details: Details): object {
  const bytes = fromBase64(body);
  const type = details.overrideMimeType ?? new Headers(headers).get('content-type') ?? '';
  const text = (): string => new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(bytes);
  const readers: Record<string, () => unknown> = {
    arraybuffer: () => bytes.buffer,
    blob: () => new Blob([bytes], { type }),
    document: () => new DOMParser().parseFromString(text(), /[/+]xml/.test(type) ? 'text/xml' : 'text/html'),
    json: () => JSON.parse(text()),
  };
  return {
    status,
    statusText,
    finalUrl: url,
    responseHeaders: headers.map(([name, value]) => `${name}: ${value}\r\n`).join(''),
    responseText: orNull(text),
    response: orNull(readers[details.responseType ?? ''] ?? text),
  };
}

/** As in `XMLHttpRequest`, a body that is not of the type asked for reads as `null`. */
function orNull(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return null;
  }
}

function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += BASE64_CHUNK) {
    binary += String.fromCharCode(...bytes.subarray(start, start + BASE64_CHUNK));
  }
  return btoa(binary);
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}
