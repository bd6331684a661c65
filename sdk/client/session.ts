// This tab's connection to one run of the worker.
import { randomId } from '../../content/shared/random-id.js';
import type { StartedWorker } from './launcher.js';
import { type FromWorker, type ToWorker, plain } from './messages.js';
import type { WorkerKind } from './types.js';

export class WorkerStopped extends Error {
  constructor() {
    super('The worker stopped before it answered.');
  }
}

export class Session {
  readonly kind: WorkerKind;
  readonly #worker: StartedWorker;
  readonly #timeoutMs: number;
  readonly #end = new AbortController();

  constructor(worker: StartedWorker, timeoutMs: number, onMessage: (message: FromWorker) => void) {
    this.kind = worker.kind;
    this.#worker = worker;
    this.#timeoutMs = timeoutMs;
    worker.port.onmessage = ({ data }: MessageEvent<FromWorker>) => onMessage(data);
    if (worker.lock) {
      const options = { mode: 'shared', signal: this.ended } as const;
      navigator.locks.request(worker.lock, options, () => this.#end.abort(new WorkerStopped())).catch(() => {});
    }
  }

  /** Aborts when the worker stops or this tab leaves it. */
  get ended(): AbortSignal {
    return this.#end.signal;
  }

  /** Holds a lock until the session ends or the tab dies, and gives its name for the worker. */
  async holdLock(): Promise<string | undefined> {
    if (!navigator.locks) return undefined;
    const name = `tabmux-tab:${randomId()}`;
    const over = new Promise((resolve) => this.ended.addEventListener('abort', resolve));
    await new Promise<void>((held, failed) => navigator.locks.request(name, () => (held(), over)).catch(failed));
    return name;
  }

  /** Gives the whole reply, which comes on a channel of its own. */
  exchange<Reply>(message: ToWorker, timeoutMs: number = this.#timeoutMs, signal?: AbortSignal): Promise<Reply> {
    const { port1, port2 } = new MessageChannel();
    const settled = new AbortController();
    let timer: number;
    return new Promise<Reply>((resolve, reject) => {
      for (const cause of [this.ended, signal]) {
        cause?.throwIfAborted();
        cause?.addEventListener('abort', () => reject(cause.reason), { signal: settled.signal });
      }
      timer = setTimeout(() => reject(new Error(`No answer to "${message.type}" in ${timeoutMs} ms.`)), timeoutMs);
      port1.onmessage = ({ data }) => (data.error === undefined ? resolve(data) : reject(new Error(data.error)));
      this.#worker.port.postMessage(plain(message), [port2]);
    }).finally(() => {
      clearTimeout(timer);
      settled.abort(null);
      port1.close();
    });
  }

  async request<Result = void>(message: ToWorker, timeoutMs?: number): Promise<Result> {
    return (await this.exchange<{ result: Result }>(message, timeoutMs)).result;
  }

  /** For a message whose only failure is that the worker has gone. */
  tell(message: ToWorker): void {
    this.request(message).catch(() => {});
  }

  keepAlive(): void {
    this.#worker.keepAlive?.();
  }

  close(): void {
    this.tell({ type: 'leave' });
    this.#worker.port.onmessage = null;
    this.#end.abort(new WorkerStopped());
  }
}
