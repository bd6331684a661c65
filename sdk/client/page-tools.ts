// This page's tools, from `registerTool` and from `document.modelContext`. Each side gets the other's.
import { plainOptions, type Tool } from '../../content/page/registry.js';
import { type Call, type Owner, type ToWorker, messageOf } from './messages.js';
import { followContext, foreignContext, registry, toolOfSite } from './model-context.js';
import type { Session } from './session.js';
import type { PageTool } from './types.js';

interface Registered {
  tool: PageTool;
  /** If it is nobody, the tool is for whoever owns the page. */
  owner: Owner;
  isFromContext?: boolean;
}

interface Client {
  ask(message: ToWorker): Promise<unknown>;
  owner(): Owner;
  warn(error: unknown): void;
}

function registration({ tool, owner }: Registered): ToWorker {
  const { name, title, description, inputSchema, outputSchema, annotations } = tool;
  return { type: 'register', owner, tool: { name, title, description, inputSchema, outputSchema, annotations } };
}

export class PageTools {
  readonly #client: Client;
  readonly #byName = new Map<string, Registered>();
  /** Each keeps its first owner, also through `close()` and `init()`. */
  readonly #fromContext = new WeakMap<Tool, Registered>();
  readonly #mirrors = new Map<string, AbortController>();
  readonly #running = new Map<number, AbortController>();
  #servesContext = false;

  constructor(client: Client) {
    this.#client = client;
    registry.watchers.add((name) => this.#takeFromContext(name));
  }

  serveContext(): void {
    this.#servesContext = true;
    followContext(this.#client.warn);
    for (const name of registry.tools.keys()) this.#takeFromContext(name);
  }

  async register(tool: PageTool, signal?: AbortSignal): Promise<void> {
    const registered = { tool, owner: this.#client.owner() };
    const isCurrent = (): boolean => this.#byName.get(tool.name) === registered;
    signal?.addEventListener('abort', () => isCurrent() && this.unregister(tool.name).catch(this.#client.warn));
    await this.#add(registered);
    if (isCurrent()) this.#mirror(tool).catch(this.#client.warn);
  }

  async unregister(name: string): Promise<void> {
    if (this.#byName.get(name)?.isFromContext === true || !this.#byName.delete(name)) return;
    const removed = this.#client.ask({ type: 'unregister', name });
    this.#unmirror(name);
    this.#takeFromContext(name);
    await removed;
  }

  clear(): void {
    this.#servesContext = false;
    this.#byName.clear();
    for (const name of this.#mirrors.keys()) this.#unmirror(name);
  }

  registrations(): ToWorker[] {
    return [...this.#byName.values()].map(registration);
  }

  withheldFrom(owner: Owner): string[] {
    return [...this.#byName.values()].filter((own) => (own.owner ?? owner) !== owner).map(({ tool }) => tool.name);
  }

  async #add(registered: Registered): Promise<void> {
    const { name } = registered.tool;
    const replaced = this.#byName.get(name);
    this.#byName.set(name, registered);
    try {
      await this.#client.ask(registration(registered));
    } catch (error) {
      const isCurrent = this.#byName.get(name) === registered;
      if (isCurrent && replaced) this.#byName.set(name, replaced);
      else if (isCurrent) this.#byName.delete(name);
      throw error;
    }
  }

  /** A name that `registerTool` has taken stays its own, which leaves out the mirrors too. */
  #takeFromContext(name: string): void {
    const present = this.#byName.get(name);
    if (!this.#servesContext || (present && !present.isFromContext)) return;
    const tool = toolOfSite(name);
    const offered = tool && (this.#fromContext.get(tool) ?? this.#adopt(tool));
    if (offered === present) return;
    this.#byName.delete(name);
    const told = offered ? this.#add(offered) : this.#client.ask({ type: 'unregister', name });
    told.catch(this.#client.warn);
  }

  #adopt(given: Tool): Registered {
    const execute: PageTool['execute'] = (input, { signal }) => registry.run(given, input, plainOptions(signal));
    const tool = { ...given.definition, execute } as PageTool;
    const registered = { tool, owner: this.#client.owner(), isFromContext: true };
    this.#fromContext.set(given, registered);
    return registered;
  }

  /** Shows the tool to the extension, or to the browser's own agent, where there is one. */
  async #mirror(tool: PageTool): Promise<void> {
    this.#unmirror(tool.name);
    const [context, mirror] = [foreignContext(), new AbortController()];
    if (!context) return;
    this.#mirrors.set(tool.name, mirror);
    const execute = (input: Record<string, unknown>, options?: { signal?: AbortSignal }): unknown =>
      tool.execute(input, { signal: options?.signal ?? new AbortController().signal });
    try {
      await context.registerTool({ ...tool, execute }, { signal: mirror.signal });
    } catch (error) {
      if (mirror.signal.aborted) return;
      this.#mirrors.delete(tool.name);
      throw error;
    }
  }

  #unmirror(name: string): void {
    const mirror = this.#mirrors.get(name);
    mirror?.abort();
    this.#mirrors.delete(name);
    // The context's list says so only later, and until then the mirror would pass for the page's own.
    if (mirror) registry.tools.get(name)?.remove();
  }

  async run(session: Session, { callId, name, input, deadline, owner }: Call, user: Owner): Promise<void> {
    // A tab that thaws late must run nothing stale.
    if (Date.now() > deadline) return;
    const call = new AbortController();
    this.#running.set(callId, call);
    try {
      const own = this.#byName.get(name);
      // The call may have been on its way while the user changed.
      if (!own || owner !== user || (own.owner ?? user) !== user) {
        throw new Error(`The page has just withdrawn the tool ${name}, so the call did not run.`);
      }
      const value = (await own.tool.execute(input, { signal: call.signal })) ?? null;
      await session.request({ type: 'returned', callId, value }).catch((error: unknown) => {
        throw new Error(`The tool ran, but its result cannot be sent. ${messageOf(error)}`);
      });
    } catch (error) {
      session.tell({ type: 'threw', callId, message: messageOf(error) });
    } finally {
      // A restarted worker counts its calls from the beginning.
      if (this.#running.get(callId) === call) this.#running.delete(callId);
    }
  }

  cancel(callId: number): void {
    this.#running.get(callId)?.abort();
  }

  cancelAll(): void {
    for (const call of this.#running.values()) call.abort();
    this.#running.clear();
  }
}
