// Keeps each event until the worker has stored it. Sending one twice stores it once.
import { randomId } from '../../content/shared/random-id.js';
import { type Owner, type ToWorker, plain } from './messages.js';
import { type Session, WorkerStopped } from './session.js';
import type { NewEvent } from './types.js';

/** With events of the largest size, this many still fit in one message. */
const BATCH_SIZE = 500;
const MAX_ADOPTED = 10_000;
const STASH_KEY = 'tabmux-unsent-events:1';

interface Entry {
  writer: number;
  serial: number;
  event: NewEvent;
  owner?: Owner;
  wasOwnerless?: boolean;
}

interface Waiting {
  entry: Entry;
  resolve?(id: string): void;
  reject?(error: unknown): void;
}

type Receipt = { id: string; error?: undefined } | { error: string };

export class EventQueue {
  readonly #writer = randomId();
  #serial = 0;
  #waiting: Waiting[] = [];
  /** The latest events since the page loaded, until it has had a user. */
  #ownerless?: Entry[] = [];
  #session?: Session;
  #isSending = false;
  #latest: Promise<unknown> = Promise.resolve();

  add(event: NewEvent, owner: Owner): Promise<string> {
    const timestamp =
      typeof event.timestamp === 'number' ? Math.floor(event.timestamp) : (event.timestamp ?? Date.now());
    const entry = { writer: this.#writer, serial: this.#serial++, event: plain({ ...event, timestamp }), owner };
    if ((this.#ownerless?.push(entry) ?? 0) > MAX_ADOPTED) this.#ownerless?.shift();
    return this.#enqueue(entry);
  }

  /** A page usually gets its token a moment after it loads. What it recorded meanwhile is that user's. */
  adopt(owner: Owner): void {
    for (const entry of this.#ownerless ?? []) this.#enqueue({ ...entry, owner, wasOwnerless: true }).catch(() => {});
    this.#ownerless = undefined;
  }

  /** For events that are being deleted. */
  forgetOwnerless(): void {
    this.#ownerless &&= [];
  }

  #enqueue(entry: Entry): Promise<string> {
    const stored = new Promise<string>((resolve, reject) => this.#waiting.push({ entry, resolve, reject }));
    this.#latest = stored.catch(() => {});
    this.#start();
    return stored;
  }

  /** Resolves once every event so far is stored or refused. */
  settled(): Promise<unknown> {
    return this.#latest;
  }

  /** Sends through this session, beginning with what the tab's previous page left behind. */
  resume(session: Session): void {
    this.#session = session;
    this.#waiting.unshift(...takeStash().map((entry) => ({ entry })));
    this.#start();
  }

  /** For a page that is going away. The worker may end with it, so the next page tries again. */
  stash(): void {
    const entries = this.#waiting.slice(-BATCH_SIZE).map(({ entry }) => entry);
    if (entries.length === 0) return;
    this.#session?.tell(firstBatch(entries));
    try {
      sessionStorage.setItem(STASH_KEY, JSON.stringify([...takeStash(), ...entries]));
    } catch {
      // Storage is blocked or full, and the page has no time left to try anything else.
    }
  }

  fail(error: unknown): void {
    for (const waiting of this.#waiting.splice(0)) waiting.reject?.(error);
  }

  /** Starts in a microtask, so that the events of one turn make one batch. */
  #start(): void {
    if (!this.#isSending) queueMicrotask(() => void this.#send());
    this.#isSending = true;
  }

  async #send(): Promise<void> {
    while (this.#waiting.length > 0 && this.#session && !this.#session.ended.aborted) {
      const message = firstBatch(this.#waiting.slice(0, BATCH_SIZE).map(({ entry }) => entry));
      const batch = this.#waiting.slice(0, message.entries.length);
      try {
        const receipts = await this.#session.request<Receipt[]>(message);
        receipts.forEach((receipt, index) => {
          if (receipt.error === undefined) batch[index]?.resolve?.(receipt.id);
          else batch[index]?.reject?.(new Error(receipt.error));
        });
      } catch (error) {
        if (error instanceof WorkerStopped) continue;
        for (const waiting of batch) waiting.reject?.(error);
      }
      this.#waiting.splice(0, batch.length);
    }
    this.#isSending = false;
  }
}

/** A batch goes to one store. */
function firstBatch(entries: Entry[]): ToWorker & { entries: Entry[] } {
  const { owner, wasOwnerless } = entries[0] ?? {};
  const end = entries.findIndex((entry) => entry.owner !== owner || entry.wasOwnerless !== wasOwnerless);
  return {
    type: 'storeEvents',
    owner,
    wereOwnerless: wasOwnerless,
    entries: end < 0 ? entries : entries.slice(0, end),
  };
}

function takeStash(): Entry[] {
  try {
    const stash = sessionStorage.getItem(STASH_KEY);
    sessionStorage.removeItem(STASH_KEY);
    return JSON.parse(stash ?? '[]') as Entry[];
  } catch {
    return [];
  }
}
