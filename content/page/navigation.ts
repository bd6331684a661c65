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
  /** The script that made it still runs. */
  isFresh: boolean;
}

interface Attempt extends Claim {
  guess: Call | undefined;
  /** Read after the page's own listeners, which may prevent it or keep it in the document. */
  fate(): 'prevented' | 'sameDocument' | 'newDocument';
}

function ageOut(claim: Claim): void {
  let left = MICROTASKS_TO_END;
  const countDown = (): void => void (left-- > 0 ? queueMicrotask(countDown) : (claim.isFresh = false));
  countDown();
}

export class NavigationWatcher {
  readonly #calls: RunningCalls;
  readonly #navigators = new WeakSet<Call>();
  readonly #submitters = new WeakSet<Call>();
  readonly #awaited = new Map<Call, () => void>();
  #attempts: Attempt[] = [];
  /** A form was submitted lately, and the browser starts its navigation in a later task. */
  #submission: (Claim & { event: Event; started: Promise<void> }) | undefined;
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
    for (const claim of [...this.#attempts.filter(({ isFresh }) => isFresh), submission]) {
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

  #onSubmit(event: Event): void {
    const { target, type } = event;
    const calls = this.#calls.all();
    if (calls.length === 0) return;
    const toolName = target instanceof Element ? Element.prototype.getAttribute.call(target, 'toolname') : null;
    // Calls of one form submit it in turn.
    const named = calls.filter((call) => call.toolName === toolName);
    const next = named.find((call) => !this.#submitters.has(call));
    const last = named.findLast((call) => this.#submitters.has(call));
    const owner =
      this.#calls.current() ?? (type === 'submit' ? (next ?? last) : (last ?? next)) ?? this.#submission?.owner;
    if (owner) this.#submitters.add(owner);
    // Twice, since the browser queues its own task only after this event.
    const submission = { owner, ended: false, isFresh: true, event, started: nextTask().then(nextTask) };
    ageOut(submission);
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
    // Where the browser does not say what began it, a reload at least is no form's.
    const byForm = 'sourceElement' in event ? event.sourceElement !== null : navigationType !== 'reload';
    this.#record(guess, !userInitiated, byForm, () => {
      const intercepted = navigation.transition || navigation.currentEntry !== currentEntry;
      if (!(event.defaultPrevented || destination.sameDocument || intercepted)) return 'newDocument';
      this.#unloadIsKnown = false;
      return event.defaultPrevented ? 'prevented' : 'sameDocument';
    });
  }

  /** The browser's own navigations fire only this, and so do all without the Navigation API. */
  #onBeforeUnload(event: Event, byScript: boolean): void {
    if (this.#unloadIsKnown) this.#unloadIsKnown = false;
    else this.#record(undefined, byScript, byScript, () => (event.defaultPrevented ? 'prevented' : 'newDocument'));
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

  #record(guess: Call | undefined, byScript: boolean, byForm: boolean, fate: Attempt['fate']): void {
    const current = this.#calls.current();
    // Another script's navigation may come between a submission and its own, and cancel that.
    const byHandler = this.#submission?.isFresh || Boolean(this.#submission?.event.eventPhase);
    const isSubmitted = byScript && !current && (byForm || byHandler);
    const submission = isSubmitted ? this.#submission : undefined;
    const attempt = {
      owner: current ?? submission?.owner,
      ended: submission?.ended ?? false,
      isFresh: byScript,
      guess,
      fate,
    };
    ageOut(attempt);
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
