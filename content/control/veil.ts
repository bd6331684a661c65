// Hides from a screenshot what an agent may not see.
import { valueOf } from './describe.ts';
import { documentIn, FRAMES } from './frames.ts';
import { holdsSecret } from './secrets.ts';
import { queryAll } from './tree.ts';
import type { DocumentId, Viewport } from './wire.ts';

/** If the worker stops, the user gets the page back after this. */
const LIMIT_MS = 12_000;
const FOR_FIELDS = { transition: 'none', background: 'grey', filter: 'contrast(0)' };
const FOR_FRAMES = { transition: 'none', opacity: '0' };

let veiled: { shown: DocumentId[]; styles: Map<HTMLElement, string>; timer: number } | undefined;

function toHide(shown: DocumentId[]): HTMLElement[] {
  const mustHide = (it: Element): boolean =>
    it.matches(FRAMES) ? !shown.includes(documentIn(it) ?? '') : Boolean(valueOf(it)) && holdsSecret(it);
  return queryAll(`input, textarea, select, ${FRAMES}`).filter(mustHide) as HTMLElement[];
}

export function veil(shown: DocumentId[]): Viewport {
  unveil();
  veiled = { shown, styles: new Map(), timer: window.setTimeout(unveil, LIMIT_MS) };
  for (const element of toHide(shown)) {
    veiled.styles.set(element, element.style.cssText);
    for (const [name, value] of Object.entries(element.matches(FRAMES) ? FOR_FRAMES : FOR_FIELDS)) {
      element.style.setProperty(name, value, 'important');
    }
  }
  const pageHeight = Math.max(innerHeight, (document.scrollingElement ?? document.documentElement).scrollHeight);
  return {
    scroll: { x: scrollX, y: scrollY },
    width: innerWidth,
    height: innerHeight,
    pageHeight,
    pixelRatio: devicePixelRatio,
  };
}

export function unveil(): boolean {
  if (!veiled) return false;
  const { shown, styles, timer } = veiled;
  const isHidden = (it: HTMLElement): boolean =>
    styles.has(it) && (it.style.opacity === '0' || it.style.filter === FOR_FIELDS.filter);
  const stayedHidden = toHide(shown).every(isHidden);
  for (const [element, style] of styles) {
    element.style.cssText = style;
    if (element.getAttribute('style') === '') element.removeAttribute('style');
  }
  clearTimeout(timer);
  veiled = undefined;
  return stayedHidden;
}
