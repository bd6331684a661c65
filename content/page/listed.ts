// The tools that only an adopted context knows: forms, and what was registered before we came.
// They are listed with its `getTools`, and run with its `executeTool`.
import type { Definition } from '../wire.ts';
import type { ForeignContext } from './adopt.ts';
import { clearTimeout, parse, setTimeout, stringify } from './builtins.ts';
import type { ListedTool } from './context.ts';
import { findToolForm } from './forms/form.ts';
import type { Provider } from './provider.ts';
import type { Execute, Tool } from './registry.ts';

/** Some releases of Chrome leave a `getTools()` pending for ever. */
const LIST_TIMEOUT_MS = 2000;

/** Gives the function that reads the context's list again. */
export function followListedTools(context: ForeignContext, provider: Provider): () => void {
  const imported = new Map<string, { tool: Tool; entry: ListedTool }>();
  /** Names that came or went since the list was asked for, so that it may be wrong about them. */
  const touched = new Set<string>();
  let state: 'idle' | 'listing' | 'stale' = 'idle';
  /** Only the latest request counts, however late its answer. */
  let latest: unknown;

  const apply = (all: ListedTool[]): void => {
    const own = all.filter((entry) => (entry.source ?? entry.window) === window);
    const entries = new Map(own.map((entry) => [entry.name, entry]));
    const doubtful = [...touched].filter((name) => !imported.has(name) && !provider.registry.tools.has(name));
    if (doubtful.filter((name) => entries.delete(name)).length > 0) state = 'stale';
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
      const execute: Execute = (input, { signal }) => run(context, imported.get(name)?.entry ?? entry, input, signal);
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
    touched.clear();
    const finish = (entries?: ListedTool[]): void => {
      if (latest !== finish || (state === 'idle' && !entries)) return;
      clearTimeout(timer);
      if (entries) apply(entries);
      const stale = state === 'stale';
      state = 'idle';
      if (stale) refresh();
    };
    latest = finish;
    const timer = setTimeout(() => finish(), LIST_TIMEOUT_MS);
    Promise.resolve(context.getTools?.()).then(finish, () => finish());
  };
  provider.registry.watchers.add((name) => touched.add(name));
  return refresh;
}

async function run(context: ForeignContext, entry: ListedTool, input: unknown, signal: AbortSignal): Promise<unknown> {
  // The browser hides why a form's answer was rejected, so this listens in on `respondWith`.
  let answer: unknown;
  const overhear = (event: Event): void => {
    const { respondWith } = event as Event & { respondWith?(response: unknown): void };
    if (!respondWith || event.target !== findToolForm(entry.name)) return;
    Object.assign(event, { respondWith: (response: unknown) => respondWith.call(event, (answer = response)) });
  };
  window.addEventListener('submit', overhear, true);
  try {
    return readResult(await context.executeTool?.(entry, input, { signal }));
  } catch (error) {
    // If the answer has been rejected by now, its reason wins.
    return await Promise.race([Promise.resolve(answer), Promise.resolve()]).then(() => Promise.reject(error));
  } finally {
    window.removeEventListener('submit', overhear, true);
  }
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
