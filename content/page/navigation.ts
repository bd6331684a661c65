// Decides which running call, if any, began a navigation. The hub counts such a call as a success
// even if its page never answers, so in doubt it is nobody's.
import { nextTask } from './builtins.ts';
import type { Call } from './call.ts';

export interface RunningCalls {
  all(): Call[];
  /** The call whose `execute` is on the stack. */
  current(): Call | undefined;
}

interface Attempt {
  owner: Call | undefined;
  /** Without an owner, a call that ends in the same task takes it. */
  claimable: boolean;
  /** Read after the page's own listeners, which may prevent it or keep it in the document. */
  fate(): 'prevented' | 'sameDocument' | 'newDocument';
}

export class NavigationWatcher {
  readonly #calls: RunningCalls;
  #attempts: Attempt[] = [];
  /** A form was submitted lately, and the browser starts its navigation in a later task. */
  #submission: { owner: Call | undefined; started: Promise<void> } | undefined;

  constructor(calls: RunningCalls) {
    this.#calls = calls;
    const navigation: Navigation | undefined = window.navigation;
    if (navigation) navigation.addEventListener('navigate', (event) => this.#onNavigate(event, navigation));
    else window.addEventListener('beforeunload', (event) => this.#onBeforeUnload(event));
    // `form.submit()` fires only the second of these.
    for (const type of ['submit', 'formdata']) window.addEventListener(type, (event) => this.#onSubmit(event), true);
    window.addEventListener('pagehide', () => this.#settle(), true);
  }

  /** Calls `end` once any navigation that this call began has been reported. */
  beforeEnd(call: Call, end: () => void): void {
    const submission = this.#submission;
    if (submission) {
      submission.owner ??= call;
      void submission.started.then(() => (this.#settle(call), end()));
    } else {
      this.#settle(call);
      end();
    }
  }

  #onSubmit({ target }: Event): void {
    const calls = this.#calls.all();
    if (calls.length === 0) return;
    const toolName = (target as Element).getAttribute?.('toolname');
    const owner = this.#calls.current() ?? calls.find((call) => call.toolName === toolName);
    // Twice, since the browser queues its own task only after this event.
    const submission = { owner: owner ?? this.#submission?.owner, started: nextTask().then(nextTask) };
    this.#submission = submission;
    void submission.started.then(() => this.#submission === submission && (this.#submission = undefined));
  }

  #onNavigate(event: NavigateEvent, navigation: Navigation): void {
    const { destination, navigationType, userInitiated, downloadRequest } = event;
    const onlyState = destination.sameDocument && destination.url === location.href;
    if (downloadRequest !== null || onlyState) return;
    // Live-reload scripts reload pages at any moment.
    const guess = userInitiated || navigationType === 'reload' ? undefined : this.#onlySuspect();
    const { currentEntry } = navigation;
    this.#record(guess, !userInitiated, () => {
      if (event.defaultPrevented) return 'prevented';
      const intercepted = navigation.transition || navigation.currentEntry !== currentEntry;
      return destination.sameDocument || intercepted ? 'sameDocument' : 'newDocument';
    });
  }

  /** Without the Navigation API, the user's navigations look the same as a script's. */
  #onBeforeUnload(event: Event): void {
    this.#record(undefined, true, () => (event.defaultPrevented ? 'prevented' : 'newDocument'));
  }

  #onlySuspect(): Call | undefined {
    const suspects = this.#calls.all().filter((call) => !call.readOnly);
    return suspects.length === 1 ? suspects[0] : undefined;
  }

  #record(guess: Call | undefined, claimable: boolean, fate: Attempt['fate']): void {
    if (this.#calls.all().length === 0) return;
    const owner = this.#calls.current() ?? this.#submission?.owner ?? guess;
    if (this.#attempts.push({ owner, claimable, fate }) === 1) void nextTask().then(() => this.#settle());
  }

  #settle(ending?: Call): void {
    if (this.#attempts.length === 0) return;
    for (const { owner, claimable, fate } of this.#attempts.splice(0)) {
      const outcome = fate();
      if (outcome !== 'prevented') (owner ?? (claimable ? ending : undefined))?.navigating(outcome === 'sameDocument');
    }
  }
}
