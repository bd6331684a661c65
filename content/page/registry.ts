// The tools of one document in one world, however they were registered.
import { DEFINITION_BYTES, type Definition, TOOLS_PER_FRAME } from '../wire.ts';
import { exceeds, parse, stringify } from './builtins.ts';

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** The second argument of a tool's `execute`. */
export interface ExecuteOptions {
  signal: AbortSignal;
  reportProgress(progress: Progress): void;
  log(level: string, data: unknown): void;
  /** From the first drafts. */
  requestUserInteraction(interact: () => unknown): Promise<unknown>;
}

/** The key of what a form's tool calls in its options once the form is filled. */
export const FILLED = Symbol();

export type FormOptions = ExecuteOptions & { [FILLED]?: () => unknown };

export type Execute = (input: Record<string, unknown>, options: ExecuteOptions) => unknown;

export interface Tool {
  readonly definition: Definition;
  /** The definition as JSON. */
  readonly text: string;
  readonly execute: Execute;
  /**
   * It was read from an adopted context's list. That context fires the events of its calls, and
   * alone knows whether its name is still taken.
   */
  readonly secondHand: boolean;
  /** Aborts when the tool is removed. */
  readonly removed: AbortSignal;
  remove(): void;
}

export class Registry {
  readonly tools = new Map<string, Tool>();
  /** Each is told the name of a tool that came or went. */
  readonly watchers = new Set<(name: string) => void>();
  /** Where `toolactivated` and `toolcancel` are fired, once the page has a `modelContext`. */
  context: EventTarget | undefined;

  /** Throws what `registerTool` rejects with. */
  add(given: Definition, execute: Execute, { secondHand = false } = {}): Tool {
    const text = stringify(given);
    const { name } = given;
    const namesake = this.tools.get(name);
    if (namesake?.secondHand) {
      namesake.remove();
    } else if (namesake) {
      throw new DOMException(`A tool named "${name}" is already registered.`, 'InvalidStateError');
    }
    if (exceeds(text, DEFINITION_BYTES)) {
      throw overLimit(`The definition is over the limit of ${DEFINITION_BYTES / 1024} KB.`);
    }
    if (this.tools.size >= TOOLS_PER_FRAME) {
      throw overLimit(`This frame is at the limit of ${TOOLS_PER_FRAME.toLocaleString('en')} tools.`);
    }
    const lifetime = new AbortController();
    const remove = (): void => {
      if (lifetime.signal.aborted) return;
      this.tools.delete(name);
      lifetime.abort();
      this.#changed(name);
    };
    // Read back from the text, so that the page's later edits to its objects change nothing.
    const tool = { definition: parse(text), text, execute, secondHand, removed: lifetime.signal, remove };
    this.tools.set(name, tool);
    this.#changed(name);
    return tool;
  }

  /** A polyfill may repeat these in its own list, and must not get its own tools back. */
  firstHand(): Tool[] {
    return [...this.tools.values()].filter((tool) => !tool.secondHand);
  }

  /** Runs a tool, with the events that the draft fires around it. */
  run(tool: Tool, input: Record<string, unknown>, options: ExecuteOptions): unknown {
    if (tool.secondHand) return tool.execute(input, options);
    const fire = (type: string): unknown =>
      this.context?.dispatchEvent(Object.assign(new Event(type), { toolName: tool.definition.name }));
    options.signal.addEventListener('abort', () => fire('toolcancel'));
    if (tool.definition.source === 'form') {
      const formOptions: FormOptions = { ...options, [FILLED]: () => fire('toolactivated') };
      return tool.execute(input, formOptions);
    }
    fire('toolactivated');
    return tool.execute(input, options);
  }

  #changed(name: string): void {
    for (const watcher of this.watchers) watcher(name);
  }
}

const overLimit = (message: string): DOMException => new DOMException(message, 'QuotaExceededError');

/** For a caller that has nowhere to show progress or logs. */
export const plainOptions = (signal: AbortSignal): ExecuteOptions => ({
  signal,
  reportProgress() {},
  log() {},
  requestUserInteraction: async (interact) => interact(),
});
