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

/** Is told of a call of the polyfill that has returned. */
export type Hear = (method: string, given: unknown[], result: unknown) => void;

export function follow(context: ForeignContext, provider: Provider, testing: () => Testing | undefined): Hear {
  const throughTesting = {
    getTools: async (): Promise<ListedTool[]> => testing()?.listTools?.() ?? [],
    executeTool: async ({ name }: ListedTool, input: unknown, options?: object): Promise<string | null> =>
      testing()?.executeTool?.(name, stringify(input), options) ?? null,
  };
  const listed = new ListedTools(context.getTools ? context : throughTesting, provider);
  context.addEventListener?.('toolchange', listed.refresh);
  listed.refresh();
  return overhear(provider, listed.refresh);
}

/** Repeats in the registry what the page tells a context that cannot be asked. */
function overhear({ registry }: Provider, changed: () => void): Hear {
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
  const repeats: Record<string, (first: unknown, options: RegisterOptions | undefined, result: unknown) => void> = {
    registerTool(given, options, handle): void {
      const tool = options?.signal?.aborted ? undefined : add(given);
      if (!tool) return;
      options?.signal?.addEventListener('abort', tool.remove);
      if (!isObject(handle) || typeof handle.unregister !== 'function') return;
      const unregister = handle.unregister.bind(handle);
      Reflect.set(handle, 'unregister', () => (tool.remove(), unregister()));
    },
    unregisterTool: (target) => heard.get(isObject(target) ? target.name : target)?.remove(),
    clearContext: clear,
    provideContext(provided): void {
      clear();
      if (isObject(provided) && Array.isArray(provided.tools)) provided.tools.forEach(add);
    },
  };
  return (method, [first, options], result) => {
    if (!repeats[method]) return;
    repeats[method](first, options as RegisterOptions | undefined, result);
    changed();
  };
}
