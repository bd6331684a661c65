// Turns what the user does into events. The extension's recorder uses it too.
import type { NewEvent, TrackerOptions } from './events.js';
import { currentPath, onHistoryChange } from './location.js';
import { findPasswords, isSecret, watchPasswords } from './secret-fields.js';
import { visibleText } from './visible-text.js';

const TEXT_LENGTH = 100;
const VALUE_LENGTH = 1000;
/** Typing in one field makes one event, after this pause. */
const TYPING_PAUSE_MS = 500;
const CONTROLS =
  'a, button, input, select, textarea, label, summary, [role=button], [role=link], [role=tab], [role=menuitem]';
const IGNORED = '[data-tabmux-ignore]';
/** Their text is, or may be, something that the user typed or chose. */
const EDITABLE = `textarea, select, [contenteditable], [role=textbox], ${IGNORED}`;
const CARD_NUMBER = /(\d[ -]?){13}/;

export interface Tracker {
  /** Records typing that has not paused yet. */
  flush(): void;
  /** Where its last navigation led. */
  path(): string | undefined;
  stop(): void;
}

/** The element that the event was aimed at, unless it must not be recorded. */
function targetOf(event: Event): Element | undefined {
  const path = event.composedPath().filter((node) => node instanceof Element);
  return path.some((element) => element.matches(IGNORED) || isSecret(element)) ? undefined : path[0];
}

const cut = (text: string | null | undefined, length: number): string | undefined =>
  text?.slice(0, length).toWellFormed() || undefined;

function textOf(element: Element): string | null {
  if (element.matches('input[type=button], input[type=submit]')) return element.getAttribute('value');
  const mayBeTyped = element.closest(EDITABLE) || element.querySelector(EDITABLE) || document.designMode === 'on';
  const isPage = element === document.body || element === document.documentElement;
  return (!mayBeTyped && !isPage && visibleText(element, TEXT_LENGTH)) || element.getAttribute('aria-label');
}

function describe(type: NewEvent['type'], element: Element): NewEvent {
  return {
    type,
    timestamp: Date.now(),
    path: currentPath(),
    element: element.localName,
    elementId: cut(element.getAttribute('id'), TEXT_LENGTH),
    elementClass: cut(element.getAttribute('class'), TEXT_LENGTH),
    elementText: cut(textOf(element), TEXT_LENGTH),
  };
}

function valueOf(field: Element): { value: string | boolean } | undefined {
  if (field.matches('[type=checkbox]')) return { value: (field as HTMLInputElement).checked };
  const isControl = field.matches('input, textarea, select');
  // Anything else hides the real field in a closed shadow root, and that may be a password's.
  if (!isControl && !(field as HTMLElement).isContentEditable) return undefined;
  const value = isControl ? (field as HTMLInputElement).value : visibleText(field, VALUE_LENGTH);
  return CARD_NUMBER.test(value) ? undefined : { value: cut(value, VALUE_LENGTH) ?? '' };
}

/** The page of this site from which a link led to the present address. A reload keeps a referrer that did not. */
function arrivedFrom(): string | undefined {
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const isArrival = load && !/reload|back/.test(load.type) && new URL(load.name).pathname === location.pathname;
  const isOwn = document.referrer.startsWith(`${location.origin}/`);
  return isArrival && isOwn ? new URL(document.referrer).pathname : undefined;
}

/** `earlier` is the page's previous tracker, whose last navigation is not recorded again. */
export function track(
  record: (event: NewEvent) => void,
  { inputValues = false }: TrackerOptions = {},
  earlier?: Tracker,
): Tracker {
  const stopped = new AbortController();
  const listen = (type: string, listener: (event: Event) => void): void =>
    addEventListener(type, listener, { capture: true, passive: true, signal: stopped.signal });

  let typing: { field: Element; event: NewEvent; timer: number } | undefined;
  const flush = (): void => {
    if (!typing) return;
    clearTimeout(typing.timer);
    record(typing.event);
    typing = undefined;
  };

  let from = earlier?.path() === currentPath() ? currentPath() : undefined;
  let referrer = earlier ? undefined : arrivedFrom();
  const navigated = (): void => {
    const to = currentPath();
    if (to === from) return;
    flush();
    record({ type: 'navigation', timestamp: Date.now(), path: to, from: from ?? referrer, to });
    [from, referrer] = [to, undefined];
  };

  listen('click', (event) => {
    navigated();
    const target = targetOf(event);
    if (!target) return;
    flush();
    record(describe('click', target.closest(CONTROLS) ?? target));
  });
  listen('input', (event) => {
    navigated();
    const field = targetOf(event);
    if (typing?.field === field) clearTimeout(typing?.timer);
    else flush();
    if (!field) return;
    const described = { ...describe('input', field), metadata: inputValues ? valueOf(field) : undefined };
    typing = { field, event: described, timer: setTimeout(flush, TYPING_PAUSE_MS) };
  });
  listen('focusin', targetOf);
  watchPasswords(document);
  if (inputValues) {
    // Before whatever the user does next can reveal one.
    for (const type of ['pointerdown', 'click', 'focusin']) listen(type, () => findPasswords());
    findPasswords();
  }
  listen('pageshow', (event) => {
    if ((event as PageTransitionEvent).persisted) from = undefined;
    navigated();
  });
  // A change that this misses is noticed at the next click or input.
  onHistoryChange(navigated, stopped.signal);
  navigated();

  return { flush, path: () => from, stop: () => (flush(), stopped.abort()) };
}
