// Stands in front of a context's methods.
import { type EarlyCall, type Front, Kind, type Methods } from '../page/hook.ts';
import type { RegisterOptions } from '../page/registrar.ts';
import { calls, fronts, hook, wish } from './hook.ts';
import { define } from './offers.ts';

type Item = { name?: unknown; uri?: unknown; inputSchema?: unknown };

const METHODS = [
  ...['Tool', 'Resource', 'Prompt'].flatMap((kind) => ['register' + kind, 'unregister' + kind, `list${kind}s`]),
  'listResourceTemplates',
  'provideContext',
  'clearContext',
  'waitForToolsUntil',
  'getTools',
  'executeTool',
];

export const refuse = (why: string): never => {
  throw new DOMException(why, 'InvalidStateError');
};

/** What the held calls will have registered, by name. The older APIs answer at once, so this cannot wait. */
const held = (kind: string): Record<string, Item> => {
  let items: Record<string, Item> = {};
  const add = (item: Item): unknown => (items[(item.uri ?? item.name) as string] = item);
  for (const { name, given, copy, gone } of calls) {
    if (name == 'register' + kind && !gone && !(given[1] as RegisterOptions | undefined)?.signal?.aborted) add(copy);
    if (name == 'unregister' + kind) delete items[(copy.name ?? given[0]) as string];
    if (/Context/.test(name)) {
      items = {};
      (copy[kind.toLowerCase() + 's'] as Item[] | undefined)?.map(add);
    }
  }
  return items;
};

/** No page must wait on an extension that is off. Calls of Tabmux's own context are kept for its return. */
export const release = (): unknown =>
  calls.map((call) => call.end?.(!call.gone && call.old ? ((call.gone = true), call.old(...call.given)) : []));

export const standBefore = <Context extends object>(kind: Kind, context: Context, names = METHODS): Context => {
  const front: Front = { kind, context, old: {} };
  for (const name of names) {
    const old = (front.old[name] = (context as Methods)[name]?.bind?.(context));
    const method = (...given: never[]): unknown => {
      if (front.to) return front.to[name]?.(...given);
      const call: EarlyCall = { front, name, old, given, copy: { ...(given[0] as object | undefined) } };
      if (kind && name.match('list')) {
        return Object.values(held(name.slice(4, -1))).map((item) =>
          kind == Kind.Testing ? { ...item, inputSchema: JSON.stringify(item.inputSchema) } : item,
        );
      }
      if (kind && name == 'unregisterTool' && !held('Tool')[(call.copy.name ?? given[0]) as string])
        refuse('No such tool');
      try {
        call.data = structuredClone(call.copy.inputSchema);
      } catch {
        // It holds validators, which are read later.
      }
      call.result = kind
        ? Object.assign(new Promise((resolve) => (call.end = resolve)), {
            unregister: () => (front.to ? (call.result as Methods).unregister?.() : (call.gone = true)),
          })
        : old?.(...given);
      calls.push(call);
      wish();
      return call.result;
    };
    // A polyfill that can list its tools is left alone, and no foreign context gains the means to.
    const isNeeded = kind ? old || kind > Kind.Adopted || !/^[ge]/.test(name) : old && !(context as Methods).getTools;
    if (isNeeded) define(kind == Kind.Own ? context.constructor.prototype : context, name, method);
  }
  fronts.push(front);
  hook.join?.(front);
  return context;
};
