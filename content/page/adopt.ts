// Works with a `modelContext` that was there before us: the browser's own, or a polyfill in a tab
// that was open before Tabmux. The object stays, and still gets every registration. Listening in
// on `registerTool` keeps what it would drop, such as `outputSchema` and the message of an error.
import { parse, stringify } from './builtins.ts';
import { extraMethods, type ListedTool } from './context.ts';
import { followListedTools } from './listed.ts';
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

export function adopt(context: ForeignContext, provider: Provider, registrar: Registrar, late: boolean): void {
  const { registerTool, unregisterTool, waitForToolsUntil, executeTool } = context;
  const methods = registrar.methods(async (tool, given, options) => {
    const registered = registerTool.call(context, given, { ...options, signal: tool.removed });
    // An API that has this method may not know signals.
    if (unregisterTool) tool.removed.addEventListener('abort', () => unregisterTool.call(context, tool.definition.name));
    await registered;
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
  const refresh = followListedTools(context, provider);
  context.addEventListener?.('toolchange', refresh);
  if (late) refresh();
}

/** Input was JSON text until Chrome 154, and still is for MCP-B. This object passes for both. */
function inEitherForm(input: unknown): unknown {
  try {
    const text = typeof input === 'string' ? input : stringify(input);
    return Object.defineProperty(parse(text), 'toString', { value: () => text });
  } catch {
    // The context itself says what is wrong with it.
    return input;
  }
}
