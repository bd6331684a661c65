// A `modelContext` for a world with a port of its own, such as a userscript's.
import { PortLink } from '../link/port.ts';
import { Wish } from '../link/wish.ts';
import { announceChanges, equipContext, type Peer } from './context.ts';
import { Provider } from './provider.ts';
import { Registrar } from './registrar.ts';
import type { Registry } from './registry.ts';

/** It connects at the first tool, and again whenever the port closes, until `signal` aborts. */
export function serveTools(connect: () => chrome.runtime.Port, signal: AbortSignal): [EventTarget, Registry] {
  const provider = new Provider((events) => {
    const link = new PortLink(connect, events);
    if (signal.aborted) link.stop();
    signal.addEventListener('abort', () => link.stop());
    return {
      send: (batch) => link.send(batch),
      request(): void {
        link.request();
        // Only the relays of its ancestors can vouch for a frame.
        if (window !== window.top) performance.dispatchEvent(new Event(Wish.Made));
      },
    };
  });
  const { registry } = provider;
  const alone = (): Peer[] => [{ window, registry }];
  registry.watchers.add(announceChanges(alone));
  class ModelContext extends EventTarget {}
  // In Firefox's worlds, `new` gives a subclass's instance the prototype of its DOM parent.
  const context: EventTarget = Object.setPrototypeOf(new EventTarget(), ModelContext.prototype);
  Object.assign(ModelContext.prototype, equipContext(context, provider, new Registrar(provider), alone));
  return [context, registry];
}
