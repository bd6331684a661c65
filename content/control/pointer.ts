// The mouse as DOM events, with what the browser would do of itself for a real one.
import { takeFocus } from './fields.ts';
import { report } from './pulse.ts';
import { ancestry, elementAt } from './tree.ts';
import type { Point } from './wire.ts';

interface Press {
  point: Point;
  isRight: boolean;
  count: number;
}

const FOCUSABLE = 'input, textarea, select, button, a[href], summary, [tabindex], [contenteditable]';

let hovered: Element | null = null;
let held:
  | { target: Element; source?: Element; dataTransfer?: DataTransfer; over?: Element; takesDrop?: boolean }
  | undefined;

const init = ({ x, y }: Point, more: object = {}): PointerEventInit => ({
  bubbles: true,
  cancelable: true,
  composed: true,
  view: window,
  clientX: x,
  clientY: y,
  buttons: held ? 1 : 0,
  pointerId: 1,
  pointerType: 'mouse',
  isPrimary: true,
  ...more,
});

/** Whether the page left the mouse event its default. */
function fire(target: Element, name: string, details: PointerEventInit): boolean {
  target.dispatchEvent(new PointerEvent(`pointer${name}`, details));
  return target.dispatchEvent(new MouseEvent(`mouse${name}`, details));
}

function drag(target: Element, type: string, point: Point): boolean {
  return target.dispatchEvent(new DragEvent(type, init(point, { dataTransfer: held?.dataTransfer })));
}

function hover(target: Element, point: Point): void {
  const [left, entered] = [ancestry(hovered).toArray(), ancestry(target).toArray()];
  const quiet = init(point, { bubbles: false, composed: false });
  if (hovered) fire(hovered, 'out', init(point, { relatedTarget: target }));
  for (const element of left) if (!entered.includes(element)) fire(element, 'leave', quiet);
  fire(target, 'over', init(point, { relatedTarget: hovered }));
  for (const element of entered.toReversed()) if (!left.includes(element)) fire(element, 'enter', quiet);
  hovered = target;
}

export function movePointer(point: Point): void {
  const target = elementAt(point) ?? document.documentElement;
  if (held?.source && !held.dataTransfer) {
    held.dataTransfer = new DataTransfer();
    if (!drag(held.source, 'dragstart', point)) held = { target: held.target };
  } else if (held?.source) {
    drag(held.source, 'drag', point);
    if (held.over !== target) {
      drag(target, 'dragenter', point);
      if (held.over) drag(held.over, 'dragleave', point);
    }
    [held.over, held.takesDrop] = [target, !drag(target, 'dragover', point)];
  } else {
    if (target !== hovered) hover(target, point);
    fire(target, 'move', init(point));
  }
}

export function pressPointer({ point, isRight, count }: Press): void {
  const target = elementAt(point) ?? document.documentElement;
  held = { target };
  const details = init(point, isRight ? { button: 2, buttons: 2, detail: count } : { detail: count });
  if (fire(target, 'down', details)) {
    const focusable = ancestry(target).find((it) => it.matches(FOCUSABLE));
    if (focusable) takeFocus(focusable as HTMLElement);
    else (document.activeElement as HTMLElement | null)?.blur();
    held.source = ancestry(target).find((it) => (it as HTMLElement).draggable);
  }
  if (isRight) target.dispatchEvent(new PointerEvent('contextmenu', details));
}

export function click(target: Element, details: PointerEventInit): void {
  const link = ancestry(target).find((it) => it.matches('a[href][target=_blank i]:not([download])'));
  const isTaken = !target.dispatchEvent(new PointerEvent('click', details));
  if (link && !isTaken && chrome.dom && !navigator.userActivation.isActive) report('popupBlocked');
}

export function releasePointer({ point, isRight, count }: Press): void {
  const target = elementAt(point) ?? document.documentElement;
  if (held?.source && held.dataTransfer) {
    if (held.over && held.takesDrop) drag(held.over, 'drop', point);
    drag(held.source, 'dragend', point);
    held = undefined;
    return;
  }
  const pressed = ancestry(held?.target ?? null).toArray();
  held = undefined;
  const details = init(point, { button: isRight ? 2 : 0, detail: count });
  fire(target, 'up', details);
  const common = ancestry(target).find((it) => pressed.includes(it));
  if (!common || isRight) return;
  click(common, details);
  if (count === 2) common.dispatchEvent(new MouseEvent('dblclick', details));
}
