// Works with a `modelContext` that was there before us: the browser's own, or a polyfill in a tab
// that was open before Tabmux. The object stays, and still gets every registration.
import { extraMethods, type ListedTool } from './context.ts';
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

/** A bound function reads alike, but has no name there. */
export const isBuiltIn = (method: unknown): boolean => /^function [\w ]+\(\) \{\s+\[native code]/.test(String(method));

export function adopt(context: ForeignContext, provider: Provider, registrar: Registrar, late: boolean): void {
  const listed = new ListedTools(context, provider);
  context.addEventListener?.('toolchange', listed.refresh);
  if (late) listed.refresh();
  // A page's own runtime that is already at work has state that we never saw, so it is left alone.
  if (isBuiltIn(context.registerTool) || !late) listenIn(context, provider, registrar, listed);
}

/** Sees each registration first, and so keeps what the context drops: `outputSchema`, an error's message. */
function listenIn(context: ForeignContext, provider: Provider, registrar: Registrar, listed: ListedTools): void {
  const { registerTool, unregisterTool, waitForToolsUntil, executeTool } = context;
  const methods = registrar.methods(async (tool, given, options) => {
    try {
      const registered = registerTool.call(context, given, { ...options, signal: tool.removed });
      // An API that has this method may not know signals.
      if (unregisterTool)
        tool.removed.addEventListener('abort', () => unregisterTool.call(context, tool.definition.name));
      await registered;
    } catch (error) {
      // If the name was taken, this brings back the listed tool that it displaced.
      listed.refresh();
      throw error;
    }
  });
  const replacements: Partial<ForeignContext> = {
    ...methods,
    waitForToolsUntil(ready) {
      waitForToolsUntil?.call(context, ready);
      methods.waitForToolsUntil(ready);
    },
    ...(executeTool && {
      executeTool: (tool, input, options) => executeTool.call(context, tool, inEitherForm(input), options),
    }),
  };
  const lacking = Object.entries(extraMethods(provider)).filter(([name]) => !(name in context));
  for (const [name, value] of [...Object.entries(replacements), ...lacking]) {
    Reflect.defineProperty(context, name, { value, configurable: true, writable: true });
  }
  if (context.dispatchEvent) provider.registry.context = context as EventTarget;
}
