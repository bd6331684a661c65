// Reports each navigation that begins during a call, and which call began it. The hub counts such
// a call as a success even if its page never answers, so whatever is less than certain is a guess.
import type { Navigation as Report } from '../wire.ts';
import { nextTask, now, queueMicrotask, setTimeout } from './builtins.ts';
import type { Call } from './call.ts';

/** An outcome reaches us within this many microtasks of the tool's last statement. */
const MICROTASKS_TO_END = 50;

/** A page is not told when a navigation comes to nothing, as a download does. */
const PENDING_MS = 30_000;

export interface RunningCalls {
  all(): Call[];
  /** The call whose `execute` is on the stack. */
  current(): Call | undefined;
  report(navigation: Report): void;
}

interface Claim {
  owner: Call | undefined;
  /** The owner ended as it began the navigation. */
  ended: boolean;
}

interface Attempt extends Claim {
  guess: Call | undefined;
  /** While the script that began it still runs, a call that ends takes it. */
  claimable: boolean;
  /** Read after the page's own listeners, which may prevent it or keep it in the document. */
  fate(): 'prevented' | 'sameDocument' | 'newDocument';
}

export class NavigationWatcher {
  readonly #calls: RunningCalls;
  readonly #navigators = new WeakSet<Call>();
  readonly #awaited = new Map<Call, () => void>();
  #attempts: Attempt[] = [];
  /** A form was submitted lately, and the browser starts its navigation in a later task. */
  #submission: (Claim & { started: Promise<void> }) | undefined;
  /** A `navigate` event has told of the navigation that the next `beforeunload` belongs to. */
  #unloadIsKnown = false;
  /** A call has begun to leave the document, and the hub must hear if another navigation wins. */
  #departing = false;
  /** The latest navigation to a new document. It may arrive first, or make the browser ignore the next. */
  #pending: { owner: Call | undefined; until: number } | undefined;

  constructor(calls: RunningCalls) {
    this.#calls = calls;
    const navigation: Navigation | undefined = window.navigation;
    navigation?.addEventListener('navigate', (event) => this.#onNavigate(event, navigation));
    window.addEventListener('beforeunload', (event) => this.#onBeforeUnload(event, !navigation));
    // `form.submit()` fires only the second of these.
    for (const type of ['submit', 'formdata']) window.addEventListener(type, (event) => this.#onSubmit(event), true);
    window.addEventListener('pagehide', (event) => event.isTrusted && this.#onGone(), true);
  }

  /** Calls `end` once any navigation that this call began has been reported. */
  beforeEnd(call: Call, end: () => void): void {
    // Requests fail just before `pagehide`, so a tool hears of it after the first listener, which may not be ours.
    if (window.event?.type === 'pagehide' && window.event.isTrusted) this.#onGone();
    const submission = this.#submission;
    for (const claim of [...this.#attempts.filter(({ claimable }) => claimable), submission]) {
      if (claim && (claim.owner ??= call) === call) claim.ended = true;
    }
    const settle = (): void => (this.#settle(), end());
    if (submission) void submission.started.then(settle);
    else settle();
  }

  /** Whether the call has begun a navigation, or begins one within this time. */
  async navigatesWithin(call: Call, milliseconds: number): Promise<boolean> {
    if (this.#navigators.has(call)) return true;
    await new Promise<void>((resolve) => (this.#awaited.set(call, resolve), setTimeout(resolve, milliseconds)));
    this.#awaited.delete(call);
    return this.#navigators.has(call);
  }

  #onSubmit({ target }: Event): void {
    const calls = this.#calls.all();
    if (calls.length === 0) return;
    const toolName = target instanceof Element ? Element.prototype.getAttribute.call(target, 'toolname') : null;
    const owner = this.#calls.current() ?? calls.find((call) => call.toolName === toolName) ?? this.#submission?.owner;
    // Twice, since the browser queues its own task only after this event.
    const submission = { owner, ended: false, started: nextTask().then(nextTask) };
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
    this.#unloadIsKnown = true;
    this.#record(guess, !userInitiated, () => {
      const intercepted = navigation.transition || navigation.currentEntry !== currentEntry;
      if (!(event.defaultPrevented || destination.sameDocument || intercepted)) return 'newDocument';
      this.#unloadIsKnown = false;
      return event.defaultPrevented ? 'prevented' : 'sameDocument';
    });
  }

  /** The browser's own navigations fire only this, and so do all without the Navigation API. */
  #onBeforeUnload(event: Event, byScript: boolean): void {
    if (this.#unloadIsKnown) this.#unloadIsKnown = false;
    else this.#record(undefined, byScript, () => (event.defaultPrevented ? 'prevented' : 'newDocument'));
  }

  /** The browser now fails the page's requests, so what a tool says from here on means nothing. */
  #onGone(): void {
    this.#settle();
    this.#departing = this.#unloadIsKnown = false;
    this.#pending = undefined;
    for (const call of this.#calls.all()) call.silence();
  }

  #onlySuspect(): Call | undefined {
    const suspects = this.#calls.all().filter((call) => !call.readOnly);
    return suspects.length === 1 ? suspects[0] : undefined;
  }

  #record(guess: Call | undefined, byScript: boolean, fate: Attempt['fate']): void {
    const current = this.#calls.current();
    const submission = byScript && !current ? this.#submission : undefined;
    const attempt = {
      owner: current ?? submission?.owner,
      ended: submission?.ended ?? false,
      guess,
      claimable: byScript,
      fate,
    };
    let left = MICROTASKS_TO_END;
    const countDown = (): void => void (left-- > 0 ? queueMicrotask(countDown) : (attempt.claimable = false));
    countDown();
    if (this.#attempts.push(attempt) === 1) void nextTask().then(() => this.#settle());
  }

  #settle(): void {
    for (const { owner, ended, guess, fate } of this.#attempts.splice(0)) {
      const outcome = fate();
      if (outcome === 'prevented') continue;
      const sameDocument = outcome === 'sameDocument';
      const call = (owner ?? guess)?.run.call ?? null;
      const earlier = sameDocument ? undefined : this.#pending;
      const isContested = earlier !== undefined && earlier.owner !== owner && now() < earlier.until;
      if (!sameDocument) this.#pending = { owner: isContested ? undefined : owner, until: now() + PENDING_MS };
      if (this.#calls.all().length === 0 && !this.#departing) continue;
      this.#calls.report({ call, guessed: !owner || isContested, ended: ended && !isContested, sameDocument });
      this.#departing ||= call !== null && !sameDocument;
      if (!owner) continue;
      this.#navigators.add(owner);
      this.#awaited.get(owner)?.();
    }
  }
}
