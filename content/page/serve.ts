// A `modelContext` for a world with a port of its own, such as a userscript's.
import { PortLink } from '../link/port.ts';
import { announceChanges, createContext, type ModelContext, type Peer } from './context.ts';
import { Provider } from './provider.ts';
import { Registrar } from './registrar.ts';
import type { Registry } from './registry.ts';

/** It connects at the first tool, and again whenever the port closes, until `signal` aborts. */
export function serveTools(connect: () => chrome.runtime.Port, signal: AbortSignal): [ModelContext, Registry] {
  const provider = new Provider((events) => {
    const link = new PortLink(connect, events);
    if (signal.aborted) link.stop();
    signal.addEventListener('abort', () => link.stop());
    return link;
  });
  const { registry } = provider;
  const alone = (): Peer[] => [{ window, registry }];
  registry.watchers.add(announceChanges(alone));
  return [createContext(provider, new Registrar(provider), alone), registry];
}
