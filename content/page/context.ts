// `modelContext` for a browser that has none: today's draft, with the methods of the earlier ones.
import { isObject, parse, queueMicrotask, setTimeout, stringify } from './builtins.ts';
import { checkOrigins } from './definition.ts';
import { describeThrown } from './describe.ts';
import type { Provider } from './provider.ts';
import type { Registrar } from './registrar.ts';
import { plainOptions, type Registry, type Tool } from './registry.ts';

const HINTS = ['readOnlyHint', 'untrustedContentHint', 'consequentialHint', 'debugging'];
/** How long a frame's `registerTool` waits to hear whether its ancestors allow it. */
const VERDICT_WAIT_MS = 5000;

/** The tools of one window that a context can list. */
export interface Peer {
  window: Window;
  registry: Registry;
}

export interface ListedTool {
  name: string;
  title: string;
  description: string;
  inputSchema?: unknown;
  outputSchema?: unknown;
  annotations?: Record<string, boolean>;
  origin: string;
  window: Window;
  source: Window;
}

/** Makes `target` the context, and gives its methods. `peers` gives this window and the same-origin frames of its tab. */
export function equipContext(target: EventTarget, provider: Provider, registrar: Registrar, peers: () => Peer[]) {
  Object.defineProperty(Object.getPrototypeOf(target), Symbol.toStringTag, { value: 'ModelContext' });
  for (const type of ['toolchange', 'toolactivated', 'toolcancel']) addHandlerProperty(target, type);
  provider.registry.context = target;
  return { ...registrar.methods(() => confirmFrame(provider)), ...discoveryMethods(peers), ...extraMethods(provider) };
}

/** What `@mcp-b/global` 1.x added to the API. */
export const extraMethods = ({ registry, library }: Provider) => ({
  ...library.methods(),
  listTools: (): unknown[] =>
    Array.from(registry.tools.values(), ({ text }) => ({ ...parse(text), source: undefined })),
});

/** A registry watcher that fires `toolchange` in each peer, once for each change, as the browser does. */
export const announceChanges = (peers: () => Peer[]) => (): void =>
  queueMicrotask(() => {
    for (const { registry } of peers()) registry.context?.dispatchEvent(new Event('toolchange'));
  });

async function confirmFrame(provider: Provider): Promise<void> {
  if (window === window.top) return;
  const unanswered = new Promise<true>((resolve) => setTimeout(() => resolve(true), VERDICT_WAIT_MS));
  if (!(await Promise.race([provider.verdict, unanswered]))) {
    throw new DOMException('This frame may not offer tools: its <iframe> needs allow="tools".', 'NotAllowedError');
  }
}

export function addHandlerProperty(target: EventTarget, type: string): void {
  const property = `on${type}`;
  Reflect.set(target, property, Reflect.get(target, property) ?? null);
  target.addEventListener(type, (event) => Reflect.get(target, property)?.call(target, event));
}

export function discoveryMethods(peers: () => Peer[]) {
  /** An entry stands for one registration, not for whatever has its name later. */
  const registrations = new WeakMap<object, Tool>();
  return {
    async getTools(options?: { fromOrigins?: string[] }): Promise<ListedTool[]> {
      checkOrigins(options?.fromOrigins);
      const entries = peers().flatMap((peer) =>
        peer.registry.firstHand().map((tool) => {
          const entry = list(tool, peer.window);
          registrations.set(entry, tool);
          return entry;
        }),
      );
      return entries.sort((first, second) => Number(first.name > second.name) - Number(first.name < second.name));
    },

    async executeTool(entry: ListedTool, input?: unknown, options?: { signal?: AbortSignal }): Promise<string | null> {
      if (!isObject(entry)) throw new TypeError('executeTool takes an entry from getTools().');
      const peer = peers().find(({ window }) => window === (entry.source ?? entry.window));
      const tool = registrations.get(entry) ?? peer?.registry.tools.get(entry.name);
      if (!peer || !tool || tool.removed.aborted) throw noSuchTool(entry.name);
      return executeForPage(peer.registry, tool, input, options?.signal);
    },
  };
}

export const noSuchTool = (name: string): DOMException =>
  new DOMException(`The tool "${name}" is not registered.`, 'NotFoundError');

function list(tool: Tool, window: Window): ListedTool {
  const { name, title = '', description, inputSchema, outputSchema, annotations } = parse(tool.text);
  return {
    name,
    title,
    description,
    ...(inputSchema && { inputSchema }),
    ...(outputSchema && { outputSchema }),
    ...(annotations && { annotations: Object.fromEntries(HINTS.map((hint) => [hint, Boolean(annotations[hint])])) }),
    origin: window.origin,
    window,
    source: window,
  };
}

/** Runs a tool for a caller in the page, which gets text. */
export async function executeForPage(
  registry: Registry,
  tool: Tool,
  input: unknown,
  signal?: AbortSignal,
): Promise<string | null> {
  signal?.throwIfAborted();
  const copy = readInput(input);
  // The tool's own signal, which the caller's can no longer abort once the tool has finished.
  const controller = new AbortController();
  const finished = new AbortController();
  const aborted = new Promise<never>((_, reject) => {
    const abort = (): void => (reject(signal?.reason), controller.abort(signal?.reason));
    signal?.addEventListener('abort', abort, { signal: finished.signal });
  });
  const run = async (): Promise<string | null> => {
    try {
      const result = await registry.run(tool, copy, plainOptions(controller.signal));
      if (result === null && tool.definition.source === 'form') return null;
      return typeof result === 'string' ? result : String(stringify(result));
    } catch (error) {
      throw new DOMException(describeThrown(error).message, 'OperationError');
    }
  };
  return Promise.race([aborted, run()]).finally(() => finished.abort());
}

/** An object today, and JSON text until Chrome 154. */
function readInput(input: unknown = {}): Record<string, unknown> {
  if (typeof input !== 'string' && !isObject(input)) throw new TypeError("A tool's input must be an object.");
  try {
    const copy: unknown = parse(typeof input === 'string' ? input : stringify(input));
    if (isObject(copy)) return copy;
  } catch {
    // Refused below, as is JSON that is not an object.
  }
  throw new DOMException("A tool's input must be a JSON object.", 'DataError');
}
