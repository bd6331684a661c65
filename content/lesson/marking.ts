// The user points at what the tool is to return. A frame shows what that would be.
import { identify } from '../control/durable.ts';
import { LISTS, TABLES } from '../control/extract.ts';
import { holdsSecret } from '../control/secrets.ts';
import { kindSelector } from '../control/selector.ts';
import { ancestry, elementAt } from '../control/tree.ts';
import type { Listen, Tell } from './listen.ts';

const LEVELS = 8;
const FEWEST_ALIKE = 3;

interface Choice {
  element: Element;
  each: string | null;
}

function isRepeated(item: Element): boolean {
  const siblings = [...(item.parentElement?.children ?? [])];
  const selector = kindSelector(item);
  return (
    item.childElementCount > 0 &&
    selector.includes('.') &&
    siblings.filter((it) => it.matches(selector)).length >= FEWEST_ALIKE
  );
}

/** The table or list that the pointer is in or, with Shift, just what it is on. */
function choiceAt({ clientX: x, clientY: y, shiftKey }: MouseEvent): Choice | undefined {
  const hit = elementAt({ x, y });
  if (!hit || holdsSecret(hit)) return undefined;
  for (const it of shiftKey ? [] : ancestry(hit).take(LEVELS)) {
    if (it.matches(`${TABLES}, ${LISTS}`)) return { element: it, each: null };
    const isOwnKind = it.parentElement && !it.matches('tr, td, th, li') && isRepeated(it);
    if (isOwnKind) return { element: it.parentElement!, each: `:scope > ${kindSelector(it)}` };
  }
  return { element: hit, each: null };
}

/** Gives its switch. */
export function startMarking(listen: Listen, tell: Tell): (isOn: boolean) => void {
  const frame = document.createElement('div');
  frame.style.cssText =
    'all:initial;position:fixed;z-index:2147483647;pointer-events:none;outline:2px solid #2563eb;background:#2563eb22';
  let isMarking = false;
  const turn = (isOn: boolean): void => {
    isMarking = isOn;
    if (!isOn) frame.remove();
  };

  listen('pointermove', (event) => {
    const choice = isMarking ? choiceAt(event) : undefined;
    if (!choice) return frame.remove();
    const { x, y, width, height } = choice.element.getBoundingClientRect();
    Object.assign(frame.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    if (!frame.isConnected) document.documentElement.append(frame);
  });
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'keydown'] as const) {
    listen(type, (event) => {
      if (!isMarking || !event.isTrusted || (event instanceof KeyboardEvent && event.key !== 'Escape')) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      const choice = type === 'click' ? choiceAt(event as MouseEvent) : undefined;
      const target = choice && identify(choice.element, true);
      if (!target && type !== 'keydown') return;
      turn(false);
      tell(target ? { mark: { target, each: choice.each } } : 'unmark');
    });
  }
  return turn;
}
