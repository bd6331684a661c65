// This page's tools: runs them for the worker, and offers them to WebMCP too.
import { type Call, type ToWorker, messageOf } from './messages.js';
import type { Session } from './session.js';
import type { PageTool } from './types.js';

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): unknown;
}

type HasContext = { modelContext?: ModelContext };

export function registration({ name, title, description, inputSchema, outputSchema, annotations }: PageTool): ToWorker {
  return { type: 'register', tool: { name, title, description, inputSchema, outputSchema, annotations } };
}

export class PageTools {
  readonly byName = new Map<string, PageTool>();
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

  async run(session: Session, { callId, name, input, deadline }: Call): Promise<void> {
    // A tab that thaws late must run nothing stale.
    if (Date.now() > deadline) return;
    const call = new AbortController();
    this.#running.set(callId, call);
    try {
      const tool = this.byName.get(name);
      if (!tool) throw new Error(`The page has just removed the tool ${name}.`);
      const value = (await tool.execute(input, { signal: call.signal })) ?? null;
      await session.request({ type: 'returned', callId, value });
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
