// Offers the page's tools to the worker, from where the stub has left off.
import { linkThroughRelay } from '../link/channel.ts';
import type { Peer } from './context.ts';
import { takeOverContexts } from './contexts.ts';
import { watchForFailure } from './failure.ts';
import { watchForms } from './forms/watch.ts';
import { hookOf, Kind, type PageHook } from './hook.ts';
import { Provider } from './provider.ts';
import { Registrar } from './registrar.ts';

export function install(hook: PageHook): void {
  const provider = new Provider(linkThroughRelay);
  const { registry } = provider;
  const registrar = new Registrar(provider);
  const transport = provider.useTabTransport();
  const events = hook.events.splice(0);
  const failure = watchForFailure(registry, events);
  const late = hook.late > 0;
  // Such a context was there before the stub, and finds the forms itself.
  const hasLister = hook.fronts.some(
    ({ kind, old }) => old.getTools && (kind === Kind.Adopted || (late && kind === Kind.Followed)),
  );
  hook.registry = registry;
  hook.resolvers = registrar.resolvers;
  hook.needsReload = () =>
    transport.isCrowded || (late && !hasLister && registry.tools.size === 0 && !transport.hasServer);
  hook.failure = () => (transport.hasServer ? undefined : failure());

  takeOverContexts(hook, provider, registrar, sameOriginPeers);
  if (!hasLister) watchForms(provider);
  for (const event of events) if (event instanceof MessageEvent) transport.hear(event);
  if (late) transport.lookForServer();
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
