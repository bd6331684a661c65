// What the page's scripts leave on its window: for each other, for same-origin frames, for userscripts in
// the page's world, and for the worker (`crates/web/browser/src/scripting.rs`). A stub outlives an
// update of the extension, so a later `page.js` must still understand it.
import type { OwnerResolver } from './registrar.ts';
import type { Registry } from './registry.ts';

export const HOOK = Symbol.for('tabmux');

export type Methods = Record<string, ((...given: never[]) => unknown) | undefined>;

export const enum Kind {
  /** The page's polyfill. Its calls go through, and are only noted. Those of the others are held. */
  Followed,
  /** It was there before the page, as the browser's own is. */
  Adopted,
  Own,
  /** Tabmux's `modelContextTesting`. */
  Testing,
}

/** A context whose methods the stub stands in front of. It does so for good, since a page may keep them. */
export interface Front {
  readonly kind: Kind;
  readonly context: object;
  /** The methods that the context had. */
  readonly old: Methods;
  /** Where calls go once `page.js` has come. */
  to?: Methods;
}

/** A call that the page made before `page.js` came. */
export interface EarlyCall {
  readonly front: Front;
  readonly name: string;
  readonly old: Methods[string];
  readonly given: never[];
  /** The first argument's fields as they were, since a page may fill one object for each of its tools. */
  readonly copy: Record<string, unknown>;
  /** The same for all of its `inputSchema`, if that is plain data. */
  data?: unknown;
  /** Resolves the promise that a held call gave. */
  end?(result: unknown): void;
  result?: unknown;
  /** It was withdrawn, or left to the browser. */
  gone?: boolean;
}

/** Test clocks, old libraries and frameworks replace these. */
export type Builtins = [
  parse: JSON['parse'],
  stringify: JSON['stringify'],
  now: () => number,
  queueMicrotask: typeof queueMicrotask,
  setTimeout: typeof setTimeout,
  clearTimeout: typeof clearTimeout,
  MessageChannel: typeof MessageChannel,
  CustomEvent: typeof CustomEvent,
];

export interface PageHook {
  /** A new frame keeps its window when it leaves its first, blank document. */
  readonly document: Document;
  /** How many of the page's scripts came before the stub. */
  readonly late: number;
  readonly saved: Builtins;
  readonly fronts: Front[];
  readonly calls: EarlyCall[];
  /** The first errors, and the announcements of a Tab Transport server. */
  readonly events: Event[];
  /** Removes the properties that were added to the page. */
  withdraw(): void;

  // From `page.js`.
  registry?: Registry;
  join?(front: Front): void;
  /** Add to this to have a userscript's tools known by its name, and removed with it. */
  resolvers?: Set<OwnerResolver>;
  /** The page's scripts ran before there was a `modelContext` and it has no tool, or it has two servers. */
  needsReload?(): boolean;
  /** If it has no tool, its first uncaught error. */
  failure?(): string | undefined;
}

/** Throws for a window of another origin. */
export const hookOf = (window: object): PageHook | undefined => (window as { [HOOK]?: PageHook })[HOOK];
