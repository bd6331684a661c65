// One port, from the worker's greeting to its end: the framing of `batch.rs`, and flow control.
import { PAYLOAD_BYTES, PIECE_IN_BROWSER, type Signal } from '../wire.ts';
import { FULL_BATCH } from './link.ts';

const signal = (name: Signal): string => `["${name}"]`;
const HELLO = signal('hello');
const REFUSED = signal('refused');
const SYNC = signal('sync');

/** A piece costs one unit, and one more for each `UNIT_LENGTH` characters. */
const UNIT_LENGTH = 16 * 1024;
const UNITS_PER_SYNC = 64;
const MAX_SYNCS_AWAITED = 2;
const MAX_BATCH = PAYLOAD_BYTES + 2 * FULL_BATCH;

export interface ConnectionEvents {
  opened(): void;
  received(batch: string): void;
  refused(): void;
  lost(): void;
}

export class Connection {
  readonly #port: chrome.runtime.Port;
  readonly #events: ConnectionEvents;
  /** Each ends in a comma, ready to take in the next. */
  readonly #held: string[] = [];
  #pieces: string[] = [];
  #isHurried = false;
  #partial = '';
  #units = 0;
  #syncsAwaited = 0;

  constructor(port: chrome.runtime.Port, events: ConnectionEvents) {
    this.#port = port;
    this.#events = events;
    port.onMessage.addListener((piece: string) => this.#onPiece(piece));
    port.onDisconnect.addListener(() => {
      // Unless it is read, the browser logs it in the page's console.
      void chrome.runtime?.lastError;
      events.lost();
    });
  }

  /** The text comes from the page, so it may be anything. */
  send(batch: string): void {
    if (!batch.startsWith('[') || batch.length > MAX_BATCH) return;
    const last = this.#held.at(-1);
    if (last !== undefined && last.length + batch.length < FULL_BATCH) {
      this.#held[this.#held.length - 1] = `${last}${batch.slice(1, -1)},`;
    } else {
      this.#held.push(`${batch.slice(0, -1)},`);
    }
    this.#release();
  }

  /** A page that is left or frozen cannot wait for the worker to catch up. */
  hurry(isHurried: boolean): void {
    this.#isHurried = isHurried;
    this.#release();
  }

  close(): void {
    try {
      this.#port.disconnect();
    } catch {
      // It went with the extension.
    }
  }

  #onPiece(piece: string): void {
    if (piece[0] === '+') {
      this.#partial += piece.slice(1);
    } else if (piece[0] === '.') {
      const batch = this.#partial + piece.slice(1);
      this.#partial = '';
      this.#events.received(batch);
    } else if (piece === SYNC) {
      this.#syncsAwaited--;
      this.#release();
    } else if (piece === HELLO) {
      this.#events.opened();
    } else if (piece === REFUSED) {
      this.#events.refused();
    } else {
      this.#events.received(piece);
    }
  }

  #release(): void {
    try {
      while (this.#isHurried || this.#syncsAwaited < MAX_SYNCS_AWAITED) {
        if (this.#pieces.length === 0) this.#pieces = this.#held.splice(0, 1).flatMap(pieces);
        const piece = this.#pieces.shift();
        if (piece === undefined) return;
        this.#post(piece);
      }
    } catch {
      // The extension was reloaded or removed, which closes a port without an event.
      this.#events.lost();
    }
  }

  #post(piece: string): void {
    if (piece === SYNC) return;
    this.#port.postMessage(piece);
    this.#units += 1 + piece.length / UNIT_LENGTH;
    if (this.#units >= UNITS_PER_SYNC) {
      this.#units = 0;
      this.#syncsAwaited++;
      this.#port.postMessage(SYNC);
    }
  }
}

function pieces(held: string): string[] {
  const batch = `${held.slice(0, -1)}]`;
  if (batch.length <= PIECE_IN_BROWSER) return [batch];
  const cut: string[] = [];
  for (let start = 0, end = 0; start < batch.length; start = end) {
    end = start + PIECE_IN_BROWSER;
    const splitsPair = (batch.codePointAt(end - 1) ?? 0) > 0xffff;
    if (splitsPair) end--;
    cut.push((end < batch.length ? '+' : '.') + batch.slice(start, end));
  }
  return cut;
}
