// A link over runtime ports, which knows when to connect and when not to.
import { Connection } from './connection.ts';
import { mayOfferTools } from './frame-policy.ts';
import type { WorkerLink, LinkEvents } from './link.ts';

/** The wait before connecting, by how many connections in a row have failed. */
const BACKOFF_MS = [0, 0, 100, 250, 500, 1000, 1000, 1000, 2000, 5000, 15_000, 30_000];
/** A connection that ends sooner than this after opening counts as failed. */
const HEALTHY_MS = 1000;

export class PortLink implements WorkerLink {
  readonly #connect: () => chrome.runtime.Port;
  readonly #events: LinkEvents;
  readonly #stopped = new AbortController();
  #connection: Connection | undefined;
  #openedAt: number | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #started = false;
  #allowed = false;
  #wanted = false;
  #frozen = false;
  #cached = false;

  constructor(connect: () => chrome.runtime.Port, events: LinkEvents) {
    this.#connect = connect;
    this.#events = events;
  }

  request(): void {
    this.#wanted = true;
    if (this.#started) return this.#tryToConnect();
    this.#started = true;
    this.#followLifecycle();
    void mayOfferTools().then((allowed) => {
      this.#allowed = allowed;
      this.#events.judged(allowed);
      this.#tryToConnect();
    });
  }

  send(batch: string): void {
    if (this.#openedAt !== undefined) this.#connection?.send(batch);
  }

  /** Closes the link for good. */
  stop(): void {
    this.#stopped.abort();
    this.#close();
  }

  #followLifecycle(): void {
    const on = (target: EventTarget, type: string, change: (event: Event) => unknown): void => {
      const listener = (event: Event): void => {
        if (!event.isTrusted) return;
        this.#connection?.hurry(type === 'freeze' || type === 'pagehide');
        change(event);
        this.#tryToConnect();
      };
      target.addEventListener(type, listener, { signal: this.#stopped.signal });
    };
    on(document, 'freeze', () => (this.#frozen = true));
    on(document, 'resume', () => (this.#frozen = false));
    on(document, 'prerenderingchange', () => (this.#failures = 0));
    on(window, 'pageshow', () => (this.#cached = false));
    on(window, 'pagehide', (event) => {
      this.#cached = (event as PageTransitionEvent).persisted;
      // The browser closes a cached page's port, but tells only the worker.
      if (this.#cached) this.#close();
    });
  }

  #tryToConnect(): void {
    const prerendering = 'prerendering' in document && document.prerendering;
    const asleep = this.#frozen || this.#cached || prerendering;
    const busy = this.#connection !== undefined || this.#timer !== undefined;
    if (!this.#wanted || !this.#allowed || asleep || busy || this.#stopped.signal.aborted) return;
    try {
      const connection: Connection = new Connection(this.#connect(), {
        opened: () => {
          this.#openedAt = performance.now();
          this.#wanted = false;
          this.#events.opened();
        },
        received: (batch) => this.#events.received(batch),
        refused: () => this.stop(),
        lost: () => this.#connection === connection && this.#retry(),
      });
      this.#connection = connection;
    } catch {
      // The extension was reloaded or removed. Its successor brings a relay of its own.
      this.stop();
    }
  }

  #retry(): void {
    const healthy = this.#openedAt !== undefined && performance.now() - this.#openedAt > HEALTHY_MS;
    this.#failures = healthy ? 0 : Math.min(this.#failures + 1, BACKOFF_MS.length - 1);
    const wait = BACKOFF_MS[this.#failures];
    // No timer for no wait: a hidden tab's timers are throttled.
    if (wait) {
      this.#timer = setTimeout(() => {
        this.#timer = undefined;
        this.#tryToConnect();
      }, wait);
    }
    this.#close();
    this.#tryToConnect();
  }

  #close(): void {
    const wasOpen = this.#openedAt !== undefined;
    this.#connection?.close();
    this.#connection = this.#openedAt = undefined;
    if (wasOpen) this.#events.closed();
  }
}
