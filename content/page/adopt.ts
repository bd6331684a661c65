// Works with a `modelContext` that was there before the page, as the browser's own is. The object stays,
// and still gets every registration.
import { extraMethods, type ListedTool } from './context.ts';
import type { Methods } from './hook.ts';
import { inEitherForm, ListedTools } from './listed.ts';
import type { Provider } from './provider.ts';
import type { RegisterOptions, Registrar } from './registrar.ts';

/** Each generation of the API has some of these. */
export interface ForeignContext extends Partial<EventTarget> {
  registerTool(tool: object, options?: RegisterOptions): unknown;
  unregisterTool?(name: string): void;
  getTools?(): Promise<ListedTool[]>;
  executeTool?(tool: ListedTool, input: unknown, options?: { signal?: AbortSignal }): Promise<string | null>;
  waitForToolsUntil?(ready: unknown): void;
}

/**
 * Gives the methods that see each registration first, and so keep what the context drops: `outputSchema`,
 * an error's message. `old` has its own.
 */
export function adopt(context: ForeignContext, old: ForeignContext, provider: Provider, registrar: Registrar): Methods {
  const listed = new ListedTools(old, provider);
  context.addEventListener?.('toolchange', listed.refresh);
  listed.refresh();
  if (context.dispatchEvent) provider.registry.context = context as EventTarget;
  const methods = registrar.methods(async (tool, given, options) => {
    try {
      const registered = old.registerTool(given, { ...options, signal: tool.removed });
      // An API that has this method may not know signals.
      tool.removed.addEventListener('abort', () => old.unregisterTool?.(tool.definition.name));
      await registered;
    } catch (error) {
      // If the name was taken, this brings back the listed tool that it displaced.
      listed.refresh();
      throw error;
    }
  });
  return {
    ...extraMethods(provider),
    ...Object.fromEntries(Object.entries(old).filter(([, method]) => method)),
    ...methods,
    waitForToolsUntil(ready: unknown): void {
      old.waitForToolsUntil?.(ready);
      methods.waitForToolsUntil(ready);
    },
    executeTool: (tool: ListedTool, input: unknown, options?: object) =>
      old.executeTool?.(tool, inEitherForm(input), options),
  };
}
