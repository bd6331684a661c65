// Puts `modelContext` in the page, or joins the one that is there.
import { linkThroughRelay } from '../link/channel.ts';
import { adopt, type ForeignContext } from './adopt.ts';
import { announceChanges, createContext, type Peer } from './context.ts';
import { refuseResponse } from './forms/submit.ts';
import { watchForms } from './forms/watch.ts';
import { HOOK, hookOf, type PageHook } from './hook.ts';
import { Provider } from './provider.ts';
import { Registrar } from './registrar.ts';
import { createTesting } from './testing.ts';

export function install(): void {
  // What the window's first, blank document left on `navigator` is of no use to this one.
  if (hookOf(window))
    for (const name of ['modelContext', 'modelContextTesting']) Reflect.deleteProperty(navigator, name);
  const late = document.readyState !== 'loading' || document.scripts.length > 0;
  const provider = new Provider(linkThroughRelay);
  const { registry } = provider;
  const registrar = new Registrar(provider);
  const transport = provider.useTabTransport();

  const existing: ForeignContext | undefined =
    Reflect.get(document, 'modelContext') ?? Reflect.get(navigator, 'modelContext');
  const context = once(() => {
    // An origin trial's <meta> switches the browser's API on only after this script has run.
    const foreign: ForeignContext | undefined = existing ?? Reflect.get(Document.prototype, 'modelContext', document);
    if (!foreign) return createContext(provider, registrar, sameOriginPeers);
    adopt(foreign, provider, registrar, late);
    registry.watchers.delete(announce);
    return foreign;
  });
  const announce = announceChanges(sameOriginPeers);
  registry.watchers.add(announce);
  if (existing) context();
  // The first generation of the API had no form tools.
  if (!existing?.getTools) {
    watchForms(provider);
    offer(SubmitEvent.prototype, 'agentInvoked', () => false);
    offer(SubmitEvent.prototype, 'respondWith', () => refuseResponse);
  }
  offer(document, 'modelContext', context);
  offer(navigator, 'modelContext', context);
  offer(
    navigator,
    'modelContextTesting',
    once(() => createTesting(registry)),
  );
  if (late && document.scripts.length > 0) transport.lookForServer();

  const hook: PageHook = {
    document,
    registry,
    resolvers: registrar.resolvers,
    needsReload: () => late && !existing?.getTools && registry.tools.size === 0 && !transport.hasServer,
  };
  Object.defineProperty(window, HOOK, { value: hook, configurable: true });
}

/** Adds a property that the browser lacks. A runtime of the page's own may replace it. */
function offer(target: object, name: string, get: () => unknown): void {
  if (name in target) return;
  Object.defineProperty(target, name, {
    configurable: true,
    get,
    set(this: object, value: unknown) {
      Object.defineProperty(this, name, { value, configurable: true, writable: true });
    },
  });
}

function once<T>(create: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= create());
}

function sameOriginPeers(): Peer[] {
  const withFrames = (frame: Window): Window[] => [
    frame,
    ...Array.from({ length: frame.length }, (_, index) => withFrames(frame[index] as Window)).flat(),
  ];
  // A frame in a shadow tree is not among its parent's frames.
  return [...new Set([window, ...withFrames(window.top ?? window)])].flatMap((frame) => {
    // The prototype of another origin's window reads as null.
    const registry = Object.getPrototypeOf(frame) && hookOf(frame)?.registry;
    return registry ? [{ window: frame, registry }] : [];
  });
}
