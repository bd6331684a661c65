import { FULL_BATCH } from '../link/link.ts';
import type { FromFrame, Report } from '../wire.ts';
import { queueMicrotask, stringify } from './builtins.ts';

const MAX_ROUNDS = 64;

/** Gathers the messages of one connection, and sends all that are waiting as one batch. */
export class Outbox {
  readonly #send: (batch: string) => void;
  #waiting = '';
  #additions = 0;
  #scheduled = false;
  #closed = false;
  /** Runs before each batch goes, to add what is better said once than at every change. */
  beforeFlush: (() => void) | undefined;

  constructor(send: (batch: string) => void) {
    this.#send = send;
  }

  post(message: FromFrame): void {
    this.#add(stringify(message));
  }

  report(report: Report): void {
    this.post({ report });
  }

  /** A report with parts that are JSON already, and so are not encoded twice. */
  reportText(report: string): void {
    this.#add(`{"report":${report}}`);
  }

  /** Sends once a round of microtasks has added nothing, so calls that came together go together. */
  schedule(): void {
    this.#additions++;
    if (this.#scheduled) return;
    this.#scheduled = true;
    let seen = 0;
    let rounds = 0;
    const settle = (): void => {
      if (seen !== this.#additions && rounds++ < MAX_ROUNDS) {
        seen = this.#additions;
        return queueMicrotask(settle);
      }
      try {
        this.beforeFlush?.();
      } finally {
        this.#scheduled = false;
        this.#flush();
      }
    };
    queueMicrotask(settle);
  }

  /** Call ids start again with each worker, so nothing of this connection may reach the next. */
  close(): void {
    this.#closed = true;
  }

  #add(message: string): void {
    this.#waiting += this.#waiting ? `,${message}` : message;
    if (this.#waiting.length >= FULL_BATCH) this.#flush();
    else this.schedule();
  }

  #flush(): void {
    const messages = this.#waiting;
    this.#waiting = '';
    if (messages && !this.#closed) this.#send(`[${messages}]`);
  }
}
