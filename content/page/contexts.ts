// Takes over each context that the stub has found, and the calls that it has held.
import { adopt, type ForeignContext } from './adopt.ts';
import { isObject } from './builtins.ts';
import { announceChanges, equipContext, type Peer } from './context.ts';
import { follow, type Hear } from './follow.ts';
import { type EarlyCall, type Front, Kind, type Methods, type PageHook } from './hook.ts';
import type { Provider } from './provider.ts';
import type { Registrar } from './registrar.ts';
import { equipTesting } from './testing.ts';

const INHERITED = ['name', 'title', 'description', 'inputSchema', 'outputSchema', 'annotations'];

export function takeOverContexts(hook: PageHook, provider: Provider, registrar: Registrar, peers: () => Peer[]): void {
  const { registry } = provider;
  const announce = announceChanges(peers);
  registry.watchers.add(announce);
  const hearers = new Map<Front, Hear>();

  function pagesOwnTesting(): object | undefined {
    const testing = Reflect.get(navigator, 'modelContextTesting');
    return hook.fronts.some(({ context }) => context === testing) ? undefined : testing;
  }

  function methodsFor(front: Front): Methods {
    const [context, old] = [front.context as EventTarget & ForeignContext, front.old as Methods & ForeignContext];
    if (front.kind === Kind.Own) return equipContext(context, provider, registrar, peers);
    if (front.kind === Kind.Testing) return equipTesting(context, registry);
    if (front.kind === Kind.Adopted) {
      registry.watchers.delete(announce);
      return adopt(context, old, provider, registrar);
    }
    const hear = follow(context, provider, pagesOwnTesting);
    hearers.set(front, hear);
    const passOn =
      (name: string) =>
      (...given: never[]): unknown => {
        const result = old[name]?.(...given);
        hear(name, given, result);
        return result;
      };
    return Object.fromEntries(Object.keys(old).map((name) => [name, passOn(name)]));
  }

  hook.join = (front) => void (front.to = methodsFor(front));
  // A copy, since taking one over may find another.
  hook.fronts.slice().forEach(hook.join);
  for (const call of hook.calls.splice(0)) {
    const hear = hearers.get(call.front);
    if (hear) hear(call.name, asGiven(call), call.result);
    else carryOut(call);
  }
}

function carryOut(call: EarlyCall): void {
  try {
    call.result = call.gone ? undefined : call.front.to?.[call.name]?.(...asGiven(call));
    call.end?.(call.result);
  } catch (error) {
    call.end?.(Promise.reject(error));
  }
}

/** The arguments, with a tool as it was when the page gave it. */
function asGiven({ name, given, copy, data }: EarlyCall): never[] {
  const [tool, ...rest]: unknown[] = given;
  if (name !== 'registerTool' || !isObject(tool)) return given;
  const { execute = tool.execute, inputSchema } = copy;
  const fields = {
    ...copy,
    // A copy has lost whatever a class gave the schema, such as `toJSON`.
    ...(data && isObject(inputSchema) && inputSchema.constructor === Object ? { inputSchema: data } : {}),
    execute: typeof execute === 'function' ? execute.bind(tool) : execute,
  };
  // What is not the tool's own, such as a getter of its class, is read from the tool itself.
  const inherited = INHERITED.map((key) => [key, tool[key]]);
  return [{ ...Object.fromEntries(inherited), ...fields }, ...rest] as never[];
}
