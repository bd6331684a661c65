// Registration, as Tabmux's `modelContext` and the browser's own both do it.
import type { Source } from '../wire.ts';
import { checkOrigins, readTool } from './definition.ts';
import type { Prompt, Resource } from './library.ts';
import type { Provider } from './provider.ts';
import type { Tool } from './registry.ts';

export interface RegisterOptions {
  signal?: AbortSignal;
  exposedTo?: string[];
}

/** A userscript. Its tools go when its signal aborts, and it can register no more. */
export interface Owner {
  name: string;
  signal: AbortSignal;
}

/** Called within each registration. Gives the userscript that is making it, if one is. */
export type OwnerResolver = () => Owner | undefined;

/** `registerTool` gives a promise today; `@mcp-b/global` 1.x gave a handle. */
export type Registration = Promise<void> & { unregister(): void };

/** The last step of a registration, which may still refuse it. */
export type Confirm = (tool: Tool, given: object, options: RegisterOptions) => Promise<void>;

export interface ProvidedContext {
  tools?: unknown[];
  resources?: Resource[];
  prompts?: Prompt[];
}

export class Registrar {
  readonly resolvers = new Set<OwnerResolver>();
  readonly #provider: Provider;
  /** What `registerTool` added, with the name of its userscript if it has one. */
  readonly #owners = new WeakMap<Tool, string | undefined>();
  /** What each last gave to `provideContext`. */
  readonly #provided = new Map<string | undefined, { unregister(): void }[]>();

  constructor(provider: Provider) {
    this.#provider = provider;
  }

  /** The registering methods of every generation of the API. */
  methods(confirm: Confirm) {
    const registerTool = (given: unknown, options?: RegisterOptions | null): Registration =>
      this.#register(given, options ?? {}, confirm);
    return {
      registerTool,
      unregisterTool: (target: string | { name: string }): void => {
        const name = typeof target === 'object' ? target.name : target;
        const tool = this.#provider.registry.tools.get(name);
        if (!tool) throw new DOMException(`No tool named "${name}" is registered.`, 'InvalidStateError');
        tool.remove();
      },
      provideContext: (context?: ProvidedContext): void => this.#provide(context ?? {}, registerTool),
      clearContext: (): void => this.#provide({}, registerTool),
      waitForToolsUntil: (ready: unknown): void => this.#provider.waitForToolsUntil(ready),
    };
  }

  #register(given: unknown, options: RegisterOptions, confirm: Confirm): Registration {
    let tool: Tool | undefined;
    const register = async (): Promise<void> => {
      try {
        tool = this.#add(given, options);
        if (tool) await confirm(tool, given as object, options);
        options.signal?.throwIfAborted();
      } catch (error) {
        options.signal?.throwIfAborted();
        // The browser rejects a registration that is withdrawn early, but only a signal's owner expects it.
        if (tool?.removed.aborted) return;
        tool?.remove();
        // Chrome gives it none, and only a stack says which userscript's line it is.
        if (error instanceof DOMException && !error.stack) error.stack = new Error(error.message).stack;
        this.#provider.reject((given as { name?: unknown } | undefined)?.name, error, options.signal);
        throw error;
      }
    };
    return Object.assign(register(), { unregister: () => tool?.remove() });
  }

  /** Replaces what the caller, be it the page or one userscript, has registered. */
  #provide(
    { tools = [], resources = [], prompts = [] }: ProvidedContext,
    registerTool: (given: unknown) => Registration,
  ): void {
    const owner = this.#owner();
    if (owner?.signal.aborted) return;
    for (const handle of this.#provided.get(owner?.name) ?? []) handle.unregister();
    // `@mcp-b/global` 1.2, which this property gives away, keeps tools that were registered singly.
    if (!('__mcpBridge' in window)) {
      for (const tool of this.#provider.registry.tools.values()) {
        if (this.#owners.has(tool) && this.#owners.get(tool) === owner?.name) tool.remove();
      }
    }
    const { registerResource, registerPrompt } = this.#provider.library.methods();
    const handles = [
      ...tools.map((tool) => registerTool(tool)),
      ...resources.map(registerResource),
      ...prompts.map(registerPrompt),
    ];
    this.#provided.set(owner?.name, handles);
  }

  #add(given: unknown, { signal, exposedTo }: RegisterOptions): Tool | undefined {
    const owner = this.#owner();
    if (owner?.signal.aborted) return undefined;
    signal?.throwIfAborted();
    checkOrigins(exposedTo);
    const source: Source = owner ? { userscript: owner.name } : 'script';
    const { definition, execute } = readTool(given, source);
    const tool = this.#provider.registry.add(definition, execute);
    this.#owners.set(tool, owner?.name);
    for (const ending of [signal, owner?.signal]) {
      ending?.addEventListener('abort', tool.remove, { signal: tool.removed });
    }
    return tool;
  }

  #owner(): Owner | undefined {
    for (const resolve of this.resolvers) {
      const owner = resolve();
      if (owner) return owner;
    }
    return undefined;
  }
}
