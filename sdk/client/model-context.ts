// The tools that the page gives to `document.modelContext`, which it gets from here if it has none.
import type { ForeignContext } from '../../content/page/adopt.js';
import { announceChanges, discoveryMethods } from '../../content/page/context.js';
import { readTool } from '../../content/page/definition.js';
import { hookOf } from '../../content/page/hook.js';
import { ListedTools } from '../../content/page/listed.js';
import { Registry, type Tool } from '../../content/page/registry.js';

const NAME = 'modelContext';

/** Those given to the context from here, or those that another one lists. */
export const registry: Registry = new Registry();
const followed = new WeakSet<object>();
let own: EventTarget | undefined;

/** The browser's, the extension's or a polyfill's. */
export function foreignContext(): ForeignContext | undefined {
  const context = Reflect.get(document, NAME) ?? Reflect.get(navigator, NAME);
  return context === own ? undefined : context;
}

export function followContext(warn: (error: unknown) => void): void {
  provideContext();
  const context = foreignContext();
  if (!context || followed.has(context)) return;
  followed.add(context);
  const { refresh } = new ListedTools(context, { registry, reject: (_, error) => warn(error) });
  context.addEventListener?.('toolchange', refresh);
  refresh();
}

/** A userscript's tool is its user's, and not for the site's proxy to see. */
export function toolOfSite(name: string): Tool | undefined {
  const source = hookOf(window)?.registry?.tools.get(name)?.definition.source;
  return typeof source === 'object' ? undefined : registry.tools.get(name);
}

function provideContext(): void {
  if (own || foreignContext()) return;
  const peers = () => [{ window, registry }];
  registry.watchers.add(announceChanges(peers));
  registry.context = own = Object.assign(new EventTarget(), discoveryMethods(peers), {
    async registerTool(given: unknown, options?: { signal?: AbortSignal }): Promise<void> {
      options?.signal?.throwIfAborted();
      const { definition, execute } = readTool(given, 'script');
      const { remove } = registry.add(definition, execute);
      options?.signal?.addEventListener('abort', remove);
    },
    unregisterTool: (name: string): void => registry.tools.get(name)?.remove(),
  });
  Object.defineProperty(document, NAME, { value: own, configurable: true, writable: true });
}

// A component registers its tools before its parent's effect calls init(). The microtask lets a
// polyfill that the same modules load come first.
if (typeof document === 'object') queueMicrotask(provideContext);
