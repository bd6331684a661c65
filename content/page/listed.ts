// The tools that only an adopted context knows: forms, and what was registered before we came.
// They are listed with its `getTools`, and run with its `executeTool`.
import type { Definition } from '../wire.ts';
import type { ForeignContext } from './adopt.ts';
import { clearTimeout, parse, setTimeout, stringify } from './builtins.ts';
import { Unanswered } from './call.ts';
import type { ListedTool } from './context.ts';
import { clickToggles, whileHeldBack } from './forms/fill.ts';
import { findToolForm } from './forms/form.ts';
import type { Provider } from './provider.ts';
import type { Execute, Tool } from './registry.ts';

/** Some releases of Chrome leave a `getTools()` pending for ever. */
const LIST_TIMEOUT_MS = 2000;

export type Lister = Pick<ForeignContext, 'getTools' | 'executeTool'>;

type Host = Pick<Provider, 'registry' | 'reject'>;

export class ListedTools {
  readonly #context: Lister;
  readonly #provider: Host;
  readonly #known = new Map<string, { tool: Tool; entry: ListedTool }>();
  /** Names that came or went since the list was asked for, so that it may be wrong about them. */
  readonly #touched = new Set<string>();
  #latest: Promise<unknown> | undefined;
  #awaiting = false;
  #stale = false;

  constructor(context: Lister, provider: Host) {
    this.#context = context;
    this.#provider = provider;
    provider.registry.watchers.add((name) => this.#touched.add(name));
  }

  readonly refresh = (): void => {
    // The browser lists a form as soon as it meets the tag, before any of its controls.
    if (document.readyState === 'loading')
      return document.addEventListener('readystatechange', this.refresh, { once: true });
    this.#stale = this.#awaiting;
    if (this.#awaiting) return;
    this.#awaiting = true;
    this.#touched.clear();
    const listing = Promise.resolve(this.#context.getTools?.()).catch(() => undefined);
    this.#latest = listing;
    const stopWaiting = (): void => {
      this.#awaiting = false;
      if (this.#stale) this.refresh();
    };
    const timer = setTimeout(stopWaiting, LIST_TIMEOUT_MS);
    void listing.then((entries) => {
      // An answer counts however late it is, unless there has been a newer question.
      if (listing !== this.#latest) return;
      clearTimeout(timer);
      if (entries) this.#apply(entries);
      stopWaiting();
    });
  };

  #apply(all: ListedTool[]): void {
    const { tools } = this.#provider.registry;
    const entries = new Map(
      all.filter((entry) => (entry.source ?? entry.window ?? window) === window).map((entry) => [entry.name, entry]),
    );
    for (const name of this.#touched) {
      if (!tools.has(name) && entries.delete(name)) this.#stale = true;
    }
    for (const [name, known] of this.#known) {
      const entry = entries.get(name);
      if (entry && !known.tool.removed.aborted && stringify(define(entry)) === known.tool.text) {
        known.entry = entry;
      } else {
        known.tool.remove();
        this.#known.delete(name);
      }
    }
    for (const entry of entries.values()) if (!tools.has(entry.name)) this.#add(entry);
  }

  #add(entry: ListedTool): void {
    const { name } = entry;
    const execute: Execute = (input, { signal }) => this.#run(this.#known.get(name)?.entry ?? entry, input, signal);
    try {
      this.#known.set(name, { entry, tool: this.#provider.registry.add(define(entry), execute, { secondHand: true }) });
    } catch (error) {
      this.#provider.reject(name, error);
    }
  }

  async #run(entry: ListedTool, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown> {
    const form = findToolForm(entry.name);
    // The browser sets `checked` without a click, which React does not notice.
    if (form) await whileHeldBack(form, () => clickToggles(form, input));
    // It also hides why a form's answer was rejected, so this listens in on `respondWith`.
    let rejection: { reason: unknown } | undefined;
    let unanswered = false;
    const overhear = (event: Event): void => {
      const original = Reflect.get(event, 'respondWith');
      if (!original || event.target !== form) return;
      unanswered = true;
      const respondWith = (response: unknown): void => {
        Promise.resolve(response).catch((reason) => (rejection = { reason }));
        original.call(event, response);
        unanswered = false;
      };
      Reflect.defineProperty(event, 'respondWith', { value: respondWith, configurable: true });
    };
    window.addEventListener('submit', overhear, true);
    try {
      return readResult(await this.#context.executeTool?.(entry, inEitherForm(input), { signal }));
    } catch (error) {
      if (unanswered) throw new Unanswered();
      throw rejection ? rejection.reason : error;
    } finally {
      window.removeEventListener('submit', overhear, true);
    }
  }
}

/** Input was JSON text until Chrome 154, and still is for MCP-B. This object passes for both. */
export function inEitherForm(input: unknown): unknown {
  try {
    const text = typeof input === 'string' ? input : stringify(input);
    const object = parse(text);
    return Object.hasOwn(object, 'toString')
      ? object
      : Object.defineProperty(object, 'toString', { value: () => text });
  } catch {
    // The context itself says what is wrong with it.
    return input;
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
