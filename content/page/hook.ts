// What the page script leaves on its window, for same-origin frames, for userscripts that run in
// the page's world, and for the worker (`crates/web/browser/src/scripting.rs`).
import type { OwnerResolver } from './registrar.ts';
import type { Registry } from './registry.ts';

export const HOOK = Symbol.for('tabmux');

export interface PageHook {
  /** A new frame keeps its window when it leaves its first, blank document. */
  readonly document: Document;
  readonly registry: Registry;
  /** Add to this to have a userscript's tools known by its name, and removed with it. */
  readonly resolvers: Set<OwnerResolver>;
  /** The page's scripts ran before there was a `modelContext` and it has no tool, or it has two servers. */
  needsReload(): boolean;
  /** If it has no tool, its first uncaught error. */
  failure(): string | undefined;
  /** Removes the properties that were added to the page. */
  withdraw(): void;
}

/** Throws for a window of another origin. */
export const hookOf = (window: Window): PageHook | undefined => Reflect.get(window, HOOK);
