// This page's tools: runs them for the worker, and offers them to WebMCP too.
import { type Call, type Owner, type ToWorker, messageOf } from './messages.js';
import type { Session } from './session.js';
import type { PageTool } from './types.js';

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): unknown;
}

type HasContext = { modelContext?: ModelContext };

export interface Registered {
  tool: PageTool;
  /** If it is nobody, the tool is for whoever owns the page. */
  owner: Owner;
}

export function registration({ tool, owner }: Registered): ToWorker {
  const { name, title, description, inputSchema, outputSchema, annotations } = tool;
  return { type: 'register', owner, tool: { name, title, description, inputSchema, outputSchema, annotations } };
}

export class PageTools {
  readonly byName = new Map<string, Registered>();
  readonly #mirrors = new Map<string, AbortController>();
  readonly #running = new Map<number, AbortController>();

  /** Shows the tool to the extension, or to the browser's own agent, where there is one. */
  async mirror(tool: PageTool): Promise<void> {
    this.#mirrors.get(tool.name)?.abort();
    const mirror = new AbortController();
    this.#mirrors.set(tool.name, mirror);
    const context = (document as HasContext).modelContext ?? (navigator as HasContext).modelContext;
    const execute = (input: Record<string, unknown>, options?: { signal?: AbortSignal }): unknown =>
      tool.execute(input, { signal: options?.signal ?? new AbortController().signal });
    await context?.registerTool({ ...tool, execute }, { signal: mirror.signal });
  }

  remove(name: string): void {
    this.byName.delete(name);
    this.#mirrors.get(name)?.abort();
    this.#mirrors.delete(name);
  }

  async run(session: Session, { callId, name, input, deadline, owner }: Call, user: Owner): Promise<void> {
    // A tab that thaws late must run nothing stale.
    if (Date.now() > deadline) return;
    const call = new AbortController();
    this.#running.set(callId, call);
    try {
      const own = this.byName.get(name);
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
