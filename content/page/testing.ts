// `navigator.modelContextTesting`, through which the first generation of the API listed and ran tools.
import { stringify } from './builtins.ts';
import { addHandlerProperty, executeForPage, noSuchTool } from './context.ts';
import type { Methods } from './hook.ts';
import type { Registry } from './registry.ts';

export function equipTesting(testing: EventTarget, registry: Registry): Methods {
  let callback: (() => void) | undefined;
  testing.addEventListener('toolchange', () => callback?.());
  addHandlerProperty(testing, 'toolchange');
  registry.watchers.add(() => void Promise.resolve().then(() => testing.dispatchEvent(new Event('toolchange'))));
  return {
    registerToolsChangedCallback: (changed: () => void): void => void (callback = changed),
    listTools: () =>
      Array.from(
        registry.tools.values(),
        ({ definition: { name, description, inputSchema = { type: 'object' } } }) => ({
          name,
          description,
          inputSchema: typeof inputSchema === 'string' ? inputSchema : stringify(inputSchema),
        }),
      ),
    async executeTool(name: string, input?: string, options?: { signal?: AbortSignal }): Promise<string | null> {
      const tool = registry.tools.get(name);
      if (!tool) throw noSuchTool(name);
      return executeForPage(registry, tool, input, options?.signal);
    },
  };
}
