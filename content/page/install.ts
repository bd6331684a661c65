// Puts `modelContext` in the page, or joins the one that is there.
import { linkThroughRelay } from '../link/channel.ts';
import type { Peer } from './context.ts';
import { Contexts } from './contexts.ts';
import { watchForFailure } from './failure.ts';
import { watchForms } from './forms/watch.ts';
import { HOOK, hookOf, type PageHook } from './hook.ts';
import { Provider } from './provider.ts';
import { Registrar } from './registrar.ts';

export function install(): void {
  // What the window's first, blank document was offered is of no use to this one.
  hookOf(window)?.withdraw();
  const late = document.readyState !== 'loading' || document.scripts.length > 0;
  const provider = new Provider(linkThroughRelay);
  const { registry } = provider;
  const registrar = new Registrar(provider);
  const transport = provider.useTabTransport();
  const { existing, offers } = new Contexts(provider, registrar, sameOriginPeers, late);
  if (!existing?.getTools) watchForms(provider);
  if (late && document.scripts.length > 0) transport.lookForServer();

  const failure = watchForFailure(registry);
  const hook: PageHook = {
    document,
    registry,
    resolvers: registrar.resolvers,
    needsReload: () =>
      transport.isCrowded || (late && !existing?.getTools && registry.tools.size === 0 && !transport.hasServer),
    failure: () => (transport.hasServer ? undefined : failure()),
    withdraw: () => offers.withdraw(),
  };
  Object.defineProperty(window, HOOK, { value: hook, configurable: true });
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
