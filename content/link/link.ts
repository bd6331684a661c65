/** The way from a script that has tools to the service worker. It carries whole batches, as text. */
export interface WorkerLink {
  /** Asks for a connection, which opens as soon as it can. Once that has closed, ask again. */
  request(): void;
  /** Only between `opened` and `closed`. */
  send(batch: string): void;
}

export interface LinkEvents {
  /** Whether this frame may offer tools. If not, no connection opens. */
  judged(allowed: boolean): void;
  opened(): void;
  received(batch: string): void;
  closed(): void;
}

export type LinkFactory = (events: LinkEvents) => WorkerLink;

/** Past this many characters, a sender starts a new batch. */
export const FULL_BATCH = 1024 * 1024;
