// A script's port to the worker, opened when first needed.
import type { Fault } from './errors.ts';
import { retireEvent } from './launch.ts';
import type { FromScript, ToScript } from './wire.ts';

const RETRY_MS = 1000;
/** So that a script that fails in a loop does not keep the worker busy. */
const MAX_FAULTS = 50;
const MAX_FAULT_LENGTH = 1000;

/** `lost` comes when an open port closes. What was sent on it may not have arrived. */
export type News = ToScript | 'lost';

export const connect = (purpose: 'script' | 'tools'): chrome.runtime.Port =>
  chrome.runtime.connect({ name: `${purpose} ${launch.revision} ${secret ?? ''}` });

/** Not in a world that was made before the worker configured it, nor once the extension is gone. */
export function canConnect(): boolean {
  const { runtime } = chrome;
  // Firefox gives these worlds no id. Chrome has one, and empties it.
  return typeof runtime?.connect === 'function' && (!Reflect.has(runtime, 'id') || runtime.id !== undefined);
}

export class Channel {
  readonly #run: AbortController;
  readonly #listeners: ((news: News) => void)[] = [];
  readonly #waiting: FromScript[] = [];
  #port: chrome.runtime.Port | undefined;
  #ready = false;
  #kept = false;
  #partial = '';
  #faults = 0;
  #lastId = 0;

  constructor(run: AbortController) {
    this.#run = run;
    run.signal.addEventListener('abort', () => this.#close());
    // The browser closes the port of a page in the back/forward cache, but tells only the worker.
    // The script may also have been replaced meanwhile, which the worker says to any new port.
    const onShow = (event: PageTransitionEvent): unknown => event.persisted && (this.#close(), this.#connect());
    addEventListener('pageshow', onShow, { signal: run.signal });
  }

  listen(listener: (news: News) => void): void {
    this.#listeners.push(listener);
  }

  newId(): number {
    return ++this.#lastId;
  }

  keepOpen(): void {
    this.#kept = true;
    this.#open();
  }

  send(message: FromScript): void {
    if (this.#run.signal.aborted) return;
    if (this.#ready) return this.#post(message);
    this.#waiting.push(message);
    this.#open();
  }

  report({ message, line }: Fault): void {
    if (++this.#faults > MAX_FAULTS) return;
    this.send({ error: { message: message.slice(0, MAX_FAULT_LENGTH).toWellFormed(), line } });
  }

  #open(): void {
    if (this.#kept || this.#waiting.length > 0) this.#connect();
  }

  #connect(): void {
    if (this.#port || this.#run.signal.aborted) return;
    if (!canConnect()) return this.#run.abort();
    this.#port = connect('script');
    this.#port.onMessage.addListener((piece: string) => this.#onPiece(piece));
    this.#port.onDisconnect.addListener(() => {
      // Unless it is read, the browser logs it in the page's console.
      void chrome.runtime?.lastError;
      this.#reopen();
    });
  }

  #reopen(): void {
    const wasReady = this.#ready;
    this.#close();
    if (wasReady) this.#open();
    else setTimeout(() => this.#open(), RETRY_MS);
  }

  #close(): void {
    const wasReady = this.#ready;
    if (canConnect()) this.#port?.disconnect();
    [this.#port, this.#ready, this.#partial] = [undefined, false, ''];
    if (wasReady) this.#tell('lost');
  }

  #post(message: FromScript): void {
    if (canConnect()) this.#port?.postMessage(JSON.stringify([message]));
    else this.#run.abort();
  }

  /** The framing of `crates/pure/protocol/src/batch.rs`. */
  #onPiece(piece: string): void {
    const batch = piece.startsWith('[') ? piece : (this.#partial += piece.slice(1));
    if (piece.startsWith('+')) return;
    this.#partial = '';
    for (const message of JSON.parse(batch) as ToScript[]) {
      if (message === 'retire') return void dispatchEvent(new Event(retireEvent()));
      if (message === 'ready') {
        this.#ready = true;
        for (const waiting of this.#waiting.splice(0)) this.#post(waiting);
      }
      this.#tell(message);
    }
  }

  #tell(news: News): void {
    for (const listener of this.#listeners) listener(news);
  }
}
