// Tells whether a tool or a listener is being registered by this script, in a world that it shares.

const FRAMES = 30;
const REGISTERING = /\b(registerTool|provideContext|clearContext)\b/;

/**
 * A script registers from timers and handlers too, so only the stack can say. It must be the caller,
 * or the caller of a library that wraps `modelContext`: a tool that the page registers because the
 * script clicked a button is the page's.
 */
export function isCalling(): boolean {
  const frames = stack().filter((frame) => /\b(userscript|https?|file):/.test(frame));
  const callers = [frames[0], frames[frames.findLastIndex((frame) => REGISTERING.test(frame)) + 1]];
  return callers.some((frame) => frame?.includes(launch.file));
}

function stack(): string[] {
  const limit: unknown = Reflect.get(Error, 'stackTraceLimit');
  Reflect.set(Error, 'stackTraceLimit', FRAMES);
  const { stack } = new Error();
  Reflect.set(Error, 'stackTraceLimit', limit);
  return String(stack).split('\n');
}
