// Works with a `modelContext` that was there before us: the browser's own, or a polyfill in a tab
// that was open before Tabmux. The object stays, and still gets every registration. Listening in
// on `registerTool` keeps what it would drop, such as `outputSchema` and the message of an error.
import type { Definition } from '../wire.ts';
import { clearTimeout, parse, setTimeout, stringify } from './builtins.ts';
import type { ListedTool } from './context.ts';
import { findToolForm } from './forms/form.ts';
import type { Provider } from './provider.ts';
import type { RegisterOptions, Registrar } from './registrar.ts';
import type { Execute, Tool } from './registry.ts';

/** Some releases of Chrome leave a `getTools()` pending for ever. */
const LIST_TIMEOUT_MS = 2000;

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
  for (const [name, value] of Object.entries(replacements)) {
    Reflect.defineProperty(context, name, { value, configurable: true, writable: true });
  }
  if (context.dispatchEvent) provider.registry.context = context as EventTarget;
  const refresh = importer(context, provider);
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

/** Follows the tools that only the context knows: forms, and what was registered before we came. */
function importer(context: ForeignContext, provider: Provider): () => void {
  const imported = new Map<string, { tool: Tool; entry: ListedTool }>();
  let state: 'idle' | 'listing' | 'stale' = 'idle';

  const apply = (all: ListedTool[]): void => {
    const own = all.filter((entry) => (entry.source ?? entry.window) === window);
    const entries = new Map(own.map((entry) => [entry.name, entry]));
    for (const [name, known] of imported) {
      const entry = entries.get(name);
      if (entry && !known.tool.removed.aborted && stringify(define(entry)) === known.tool.text) {
        known.entry = entry;
      } else {
        known.tool.remove();
        imported.delete(name);
      }
    }
    for (const [name, entry] of entries) {
      if (provider.registry.tools.has(name)) continue;
      const execute: Execute = async (input, { signal }) =>
        readResult(await context.executeTool?.(imported.get(name)?.entry ?? entry, input, { signal }));
      try {
        imported.set(name, { entry, tool: provider.registry.add(define(entry), execute, { announcesItself: true }) });
      } catch (error) {
        provider.reject(name, error);
      }
    }
  };

  const refresh = (): void => {
    if (state !== 'idle') return void (state = 'stale');
    state = 'listing';
    let current = true;
    const finish = (entries?: ListedTool[]): void => {
      if (!current) return;
      current = false;
      clearTimeout(timer);
      const stale = state === 'stale';
      state = 'idle';
      if (stale) refresh();
      else if (entries) apply(entries);
    };
    const timer = setTimeout(() => finish(), LIST_TIMEOUT_MS);
    Promise.resolve(context.getTools?.()).then(finish, () => finish());
  };
  // A list that was asked for before a tool went may still have it.
  provider.registry.watchers.add(() => state === 'listing' && (state = 'stale'));
  return refresh;
}

/** Field by field: from Chrome 160 an entry is a class instance, with `null` for what it lacks. */
function define({ name, title, description, inputSchema, outputSchema, annotations }: ListedTool): Definition {
  return {
    name,
    title: title || undefined,
    description,
    inputSchema: (typeof inputSchema === 'string' ? readResult(inputSchema) : inputSchema) ?? undefined,
    outputSchema: outputSchema ?? undefined,
    annotations: annotations ?? undefined,
    source: findToolForm(name) ? 'form' : 'script',
  };
}

/** The context gives a string as it is, and anything else as JSON. */
function readResult(text: string | null | undefined): unknown {
  if (!text || text === 'undefined') return null;
  try {
    return /^[[{]/.test(text) ? parse(text) : text;
  } catch {
    return text;
  }
}
