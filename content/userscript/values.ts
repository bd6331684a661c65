// The value store: a copy in the document, since `GM_getValue` cannot wait for the worker.
import type { Channel, News } from './channel.ts';
import { type Entry, USERSCRIPT_BYTES } from './wire.ts';

type ChangeListener = (key: string, old: unknown, value: unknown, remote: boolean) => void;

const parse = (json: string | null | undefined): unknown => (json ? JSON.parse(json) : undefined);
const keyOf = (key: unknown): string => String(key).toWellFormed();

export class Values {
  readonly #channel: Channel;
  readonly #texts = new Map<string, string>();
  readonly #listeners = new Map<number, { key: string; listener: ChangeListener }>();
  readonly #unconfirmed = new Map<number, { entry: Entry; stored: PromiseWithResolvers<void> }>();
  /** The last unconfirmed write of each key, which wins over any news that comes before its answer. */
  readonly #writing = new Map<string, number>();
  /** What the worker has sent on a new port, until it says that this is all. */
  #incoming: Map<string, string | null> | undefined = new Map();

  constructor(channel: Channel) {
    this.#channel = channel;
    channel.listen((news) => this.#hear(news));
  }

  get(key: unknown, fallback?: unknown): unknown {
    const json = this.#texts.get(keyOf(key));
    return json === undefined ? fallback : parse(json);
  }

  keys(): string[] {
    return [...this.#texts.keys()];
  }

  /** `undefined` deletes. The promise is kept once the value is on disk. */
  set(key: unknown, value: unknown): Promise<void> {
    const entry: Entry = { key: keyOf(key), json: JSON.stringify(value) ?? null };
    if (new TextEncoder().encode(entry.key + (entry.json ?? '')).length > USERSCRIPT_BYTES) {
      throw new RangeError(`A stored value may have ${USERSCRIPT_BYTES >> 20} MB at most.`);
    }
    const [id, stored] = [this.#channel.newId(), Promise.withResolvers<void>()];
    this.#unconfirmed.set(id, { entry, stored });
    this.#writing.set(entry.key, id);
    this.#channel.send({ store: { id, entry } });
    this.#change(entry, false);
    return stored.promise;
  }

  watch(key: unknown, listener: ChangeListener): number {
    const id = this.#channel.newId();
    this.#listeners.set(id, { key: keyOf(key), listener });
    return id;
  }

  unwatch(id: number): void {
    this.#listeners.delete(id);
  }

  #hear(news: News): void {
    if (news === 'lost') {
      this.#incoming = new Map();
      for (const [id, { entry }] of this.#unconfirmed) this.#channel.send({ store: { id, entry } });
    } else if (news === 'ready') {
      const all = new Map<string, string | null>([
        ...this.keys().map((key) => [key, null] as const),
        ...(this.#incoming ?? []),
      ]);
      this.#incoming = undefined;
      for (const [key, json] of all) this.#hear({ value: { key, json } });
    } else if (typeof news === 'object' && 'value' in news) {
      if (this.#incoming) this.#incoming.set(news.value.key, news.value.json);
      else if (!this.#writing.has(news.value.key)) this.#change(news.value, true);
    } else if (typeof news === 'object' && 'stored' in news) {
      this.#confirm(news.stored.id, news.stored.error);
    }
  }

  #confirm(id: number, error: string | null): void {
    const write = this.#unconfirmed.get(id);
    if (!write) return;
    this.#unconfirmed.delete(id);
    if (this.#writing.get(write.entry.key) === id) this.#writing.delete(write.entry.key);
    if (error === null) write.stored.resolve();
    else write.stored.reject(new Error(error));
  }

  #change({ key, json }: Entry, remote: boolean): void {
    const old = this.#texts.get(key) ?? null;
    if (json === old) return;
    if (json === null) this.#texts.delete(key);
    else this.#texts.set(key, json);
    for (const watched of this.#listeners.values()) {
      if (watched.key === key) queueMicrotask(() => watched.listener(key, parse(old), parse(json), remote));
    }
  }
}
