// Finds the tools of a polyfill that the page has put in place of the context it was offered. The
// polyfill decides everything, as it would without Tabmux, and may pass its tools on to that context.
import type { ForeignContext } from './adopt.ts';
import { isObject, stringify } from './builtins.ts';
import type { ListedTool } from './context.ts';
import { readTool } from './definition.ts';
import { ListedTools } from './listed.ts';
import type { Provider } from './provider.ts';
import type { RegisterOptions } from './registrar.ts';
import type { Tool } from './registry.ts';

/** `navigator.modelContextTesting`, where the first generation of the API had its list. */
interface Testing {
  listTools?(): ListedTool[];
  executeTool?(name: string, input: string, options?: object): Promise<string | null>;
}

export function follow(context: ForeignContext, provider: Provider, testing: object | undefined): void {
  const older: Testing | undefined = testing;
  const throughTesting = {
    getTools: async (): Promise<ListedTool[]> => older?.listTools?.() ?? [],
    executeTool: async ({ name }: ListedTool, input: unknown, options?: object): Promise<string | null> =>
      older?.executeTool?.(name, stringify(input), options) ?? null,
  };
  const lists = Boolean(context.getTools && context.executeTool);
  const listed = new ListedTools(lists ? context : throughTesting, provider);
  context.addEventListener?.('toolchange', listed.refresh);
  if (!lists) overhear(context, provider, listed.refresh);
  listed.refresh();
}

/** Repeats in the registry what the page tells a context that cannot be asked. */
function overhear(context: object, { registry }: Provider, changed: () => void): void {
  const heard = new Map<unknown, Tool>();
  const clear = (): void => heard.forEach((tool) => tool.remove());
  const add = (given: unknown): Tool | undefined => {
    try {
      const { definition, execute } = readTool(given, 'script');
      heard.set(definition.name, registry.add(definition, execute, { secondHand: true }));
      return heard.get(definition.name);
    } catch {
      // The polyfill has passed it on to Tabmux's context, or has taken what is no tool.
      return undefined;
    }
  };
  const after = (method: string, repeat: (result: unknown, first: unknown, second?: RegisterOptions) => void): void => {
    const original: unknown = Reflect.get(context, method);
    if (typeof original !== 'function') return;
    function value(this: unknown, ...given: [unknown, RegisterOptions?]): unknown {
      const result: unknown = Reflect.apply(original as () => unknown, this, given);
      repeat(result, ...given);
      changed();
      return result;
    }
    Reflect.defineProperty(context, method, { value, configurable: true, writable: true });
  };
  after('registerTool', (handle, given, options) => {
    const tool = options?.signal?.aborted ? undefined : add(given);
    if (!tool) return;
    options?.signal?.addEventListener('abort', tool.remove);
    if (!isObject(handle) || typeof handle.unregister !== 'function') return;
    const unregister = handle.unregister.bind(handle);
    Reflect.set(handle, 'unregister', () => (tool.remove(), unregister()));
  });
  after('unregisterTool', (_, target) => heard.get(isObject(target) ? target.name : target)?.remove());
  after('clearContext', clear);
  after('provideContext', (_, provided) => {
    clear();
    if (isObject(provided) && Array.isArray(provided.tools)) provided.tools.forEach(add);
  });
}
