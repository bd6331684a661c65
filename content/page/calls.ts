// Runs the worker's calls, and watches the page while any are running.
import type { Navigation, Run } from '../wire.ts';
import { now } from './builtins.ts';
import { Call, done, failed, returned, threw, Unanswered } from './call.ts';
import { captureConsole, mirror } from './console.ts';
import { NavigationWatcher } from './navigation.ts';
import type { Outbox } from './outbox.ts';
import type { ExecuteOptions } from './registry.ts';

/** How long a form's handler may take to check it and then submit it by script. */
const SUBMISSION_WAIT_MS = 1000;

/** What an operation comes to in this page. */
export interface Job {
  readOnly: boolean;
  start(options: ExecuteOptions): unknown;
}

export class Calls {
  readonly #running = new Map<number, Call>();
  #current: Call | undefined;
  #outbox: Outbox | undefined;
  #navigations: NavigationWatcher | undefined;
  #releaseConsole: (() => void) | undefined;

  all(): Call[] {
    return [...this.#running.values()];
  }

  current(): Call | undefined {
    return this.#current;
  }

  report(navigating: Navigation): void {
    this.#outbox?.report({ navigating });
  }

  /** Begins before the first call, which may come while the page is already being left. */
  watchNavigations(): NavigationWatcher {
    return (this.#navigations ??= new NavigationWatcher(this));
  }

  start(run: Run, job: Job | undefined, outbox: Outbox): void {
    if (now() > run.deadline) {
      const late = failed('timedOut', 'The page got this call after its deadline, and did not run it. Try again.');
      return outbox.reportText(done(run.call, late));
    }
    if (!job) {
      const gone = failed('notFound', 'The page has just withdrawn this, so it did not run. List the tools again.');
      return outbox.reportText(done(run.call, gone));
    }
    this.#outbox = outbox;
    const call = new Call(run, job.readOnly, outbox);
    const navigations = this.watchNavigations();
    this.#releaseConsole ??= captureConsole(() => (this.#current ? [this.#current] : this.all()));
    this.#running.set(run.call, call);
    const end = (verb: string, value: unknown, encode: (value: unknown) => string): void => {
      if (this.#running.get(run.call) !== call) return;
      mirror(run, verb, value);
      const outcome = encode(value);
      navigations.beforeEnd(call, () => {
        call.end(outcome);
        this.#forget(call);
      });
    };
    mirror(run, 'called with', 'callTool' in run.operation ? run.operation.callTool.arguments : {});
    this.#execute(call, job).then(
      (value) => end('returned', value, returned),
      async (thrown) => {
        const sent = Unanswered.is(thrown) && (await navigations.navigatesWithin(call, SUBMISSION_WAIT_MS));
        return sent ? end('returned', null, returned) : end('threw', thrown, threw);
      },
    );
  }

  cancel(id: number): void {
    const call = this.#running.get(id);
    if (!call) return;
    this.#forget(call);
    call.cancel();
    mirror(call.run, 'was', 'cancelled');
  }

  cancelAll(): void {
    for (const id of this.#running.keys()) this.cancel(id);
  }

  async #execute(call: Call, job: Job): Promise<unknown> {
    let result: unknown;
    this.#current = call;
    try {
      result = job.start(call.options);
    } finally {
      this.#current = undefined;
    }
    return await result;
  }

  #forget(call: Call): void {
    if (this.#running.get(call.run.call) === call) this.#running.delete(call.run.call);
    if (this.#running.size > 0) return;
    this.#releaseConsole?.();
    this.#releaseConsole = undefined;
  }
}
