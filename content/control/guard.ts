// The page can change between the aim and the press. A press that would land elsewhere is swallowed.
import { standsFor } from './aim.ts';
import { forgetCaches } from './memo.ts';
import { noteEdit } from './refs.ts';
import { isToggle } from './roles.ts';
import { elementAt } from './tree.ts';

const EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'dblclick', 'auxclick', 'contextmenu'];
/** If the worker stops, the user gets the page back after this. */
const LIMIT_MS = 3_000;

let post: { element: Element; until: number; isHit: boolean | null } | undefined;

export function guard(element: Element): void {
  // Each time, since `document.open()` removes every listener.
  standGuard();
  post = { element, until: Date.now() + LIMIT_MS, isHit: null };
  if (isToggle(element)) noteEdit(element);
}

export function unguard(): boolean | null {
  const isHit = post?.isHit ?? null;
  post = undefined;
  return isHit;
}

function inspect(event: Event): void {
  if (!post || Date.now() > post.until) return;
  if (post.isHit === null && event.type === 'pointerdown') {
    const { clientX: x, clientY: y } = event as PointerEvent;
    const hit = elementAt({ x, y });
    post.isHit = hit !== null && standsFor(hit, post.element);
    forgetCaches();
  }
  if (post.isHit === false) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** The browser's own menu would take the focus, and no step could reach it. */
function holdMenuBack(event: Event): void {
  if (post && Date.now() < post.until) event.preventDefault();
}

export function standGuard(): void {
  for (const type of EVENTS) addEventListener(type, inspect, true);
  addEventListener('contextmenu', holdMenuBack);
}
