// One run of a script in one document. `crates/pure/userscript/src/program.rs` writes the other half.

export interface Launch {
  id: string;
  revision: string;
  /** The script's name in stack traces. */
  file: string;
  readsValues: boolean;
  info: { script: { name: string; grant: string[] } };
}

declare global {
  /** The launcher wraps each userscript runtime in a function that has these two. */
  const launch: Launch;
  /** Given only to a script that has a world to itself. */
  const secret: string | undefined;
}

type Runs = Map<string, { revision: string; controller: AbortController }>;
type Body = (this: Window, api: object) => Promise<void>;

const RUNS = Symbol.for('tabmux.userscripts');

/** Ends this revision's run in each world of the document. */
export const retireEvent = (): string => `tabmux-retire-${launch.revision}`;

/**
 * Ends the script's earlier run in this world, and gives what will end the new one. Gives nothing if
 * this revision runs already, as when a page was loading during the install.
 */
export function begin(): AbortController | undefined {
  if (!Reflect.has(window, RUNS)) Object.defineProperty(window, RUNS, { value: new Map() });
  const runs: Runs = Reflect.get(window, RUNS);
  const earlier = runs.get(launch.id);
  if (earlier?.revision === launch.revision) return undefined;
  earlier?.controller.abort();
  const controller = new AbortController();
  runs.set(launch.id, { revision: launch.revision, controller });
  addEventListener(retireEvent(), () => controller.abort(), { once: true });
  return controller;
}

/** The script's own text comes next, and hands itself over. */
export function onBody(run: (body: Body) => void): void {
  const slot = Symbol.for(launch.file);
  Reflect.set(window, slot, (body: Body) => {
    Reflect.deleteProperty(window, slot);
    run(body);
  });
}

/** What every script has, granted or not. */
export const basics = () => ({ GM_info: launch.info, GM: { info: launch.info }, unsafeWindow: window });
