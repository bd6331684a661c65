// Tells the worker how a script's start went. It asks only after an install, in the tabs that were open.
import type { Registry } from '../page/registry.ts';

/** A top level may await something that never comes. */
const PATIENCE_MS = 2000;

/** From a script in the page's world, which has no port, to its reporter. The detail is JSON. */
export const startedEvent = (): string => `tabmux-started-${launch.revision}`;

/** Not a timer, which a hidden tab delays. */
export function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.addEventListener('message', resolve);
    port1.start();
    port2.postMessage(null);
  });
}

/** Gives the function that is to be told of the script's top level as it begins. */
export function reportStart(
  registry: Registry | undefined,
  report: (tools: string[]) => void,
  signal: AbortSignal,
): (running: Promise<unknown>) => void {
  let topLevel: Promise<unknown> | undefined;
  async function answer(): Promise<void> {
    await Promise.race([topLevel, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    // The browser tells of an unhandled rejection in a task of its own, and passing it on takes another.
    for (let tasks = 0; tasks < 3; tasks++) await nextTask();
    const isOwn = (source: unknown): boolean =>
      secret !== undefined || Reflect.get(Object(source), 'userscript') === launch.info.script.name;
    const tools = [...(registry?.tools.values() ?? [])].map(({ definition }) => definition);
    report(tools.filter(({ source }) => isOwn(source)).map(({ name }) => name.toWellFormed()));
  }
  addEventListener(`tabmux-ask-start-${launch.revision}`, answer, { once: true, signal });
  // The copy that `finally` makes stays unhandled, so that an error is reported as it would be.
  return (running) => (topLevel = new Promise<void>((resolve) => void running.finally(resolve)));
}
