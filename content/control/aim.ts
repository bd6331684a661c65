// Where a pointer would reach an element, and what is in its way.
import { isChecked, isDisabled, kindOfOne } from './describe.ts';
import { editableIn } from './fields.ts';
import { documentIn, FRAMES } from './frames.ts';
import { isMoving } from './motion.ts';
import { contentOf, cut, hintFor, labelsOf } from './names.ts';
import { Refused } from './refusal.ts';
import { isControl, isProxy, roleOf } from './roles.ts';
import { holdsSecret } from './secrets.ts';
import { ancestry, elementAt, isDrawn, isWithin, parentOf, queryAll } from './tree.ts';
import type { Aim, DocumentId, Obstacle, Point } from './wire.ts';

/** As shares of a box, from its middle outwards. */
const SHARES = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.04, 0.1],
  [0.96, 0.9],
] as const;
const SLIVER = 4;

function boxesOf(element: Element): DOMRect[] {
  const contents = new Range();
  contents.selectNodeContents(element);
  const solid = (boxes: DOMRectList): DOMRect[] => [...boxes].filter((box) => box.width > 0 && box.height > 0);
  const own = solid(element.getClientRects());
  return isDrawn(element) ? (own.length > 0 ? own : solid(contents.getClientRects())).slice(0, 3) : [];
}

function pointsIn(box: DOMRect): Point[] {
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  return width > 0 && height > 0 ? SHARES.map(([x, y]) => ({ x: left + x * width, y: top + y * height })) : [];
}

const otherControl = (hit: Element, element: Element): boolean =>
  ancestry(hit).find((it) => it === element || isControl(roleOf(it))) !== element;

const widgetOf = (field: Element): Element | null =>
  ancestry(parentOf(field)).find((it) => it.getBoundingClientRect().height > SLIVER) ?? null;

/** Whether a press on `hit` is one on `element`. */
export function standsFor(hit: Element, element: Element): boolean {
  // The press would go to another document, which may not be granted.
  if (hit.matches(FRAMES)) return false;
  if (isWithin(hit, element)) return true;
  if (labelsOf(element).some((label) => isWithin(hit, label))) return !hit.closest('a[href], button');
  const { width, height } = element.getBoundingClientRect();
  const { opacity, pointerEvents } = getComputedStyle(element);
  if (pointerEvents === 'none' && !isControl(roleOf(element))) return isWithin(element, hit);
  // A widget keeps its real field out of sight, under what it draws in its place.
  const isTucked = element.matches('input, textarea') && (opacity === '0' || Math.min(width, height) <= SLIVER);
  const widget = widgetOf(element);
  return (isTucked || isProxy(element)) && widget !== null && widget !== document.body && isWithin(hit, widget);
}

function coverOf(hit: Element): Obstacle {
  const layers = ancestry(hit).filter((it) => /fixed|absolute|sticky/.test(getComputedStyle(it).position));
  const dialog = queryAll('dialog[open], [role=dialog], [role=alertdialog]').find(isDrawn);
  const layer = hit.matches(FRAMES) ? hit : (layers.find((it) => contentOf(it).text !== '') ?? dialog ?? hit);
  const { role, name } = kindOfOne(layer);
  const words = (role !== 'text' && name.text) || cut(contentOf(layer).text, 80) || hintFor(layer) || layer.localName;
  return { covered: { role, name: words } };
}

const surfacesOf = (element: Element): Element[] => [
  (isProxy(element) && widgetOf(element)) || element,
  ...labelsOf(element),
];

function bestPoint(element: Element): { point: Point; obstacle: Obstacle | null } {
  const points = surfacesOf(element).flatMap(boxesOf).flatMap(pointsIn);
  let [shared, cover]: [Point?, Element?] = [];
  for (const point of points) {
    const hit = elementAt(point);
    if (!hit) continue;
    if (!standsFor(hit, element)) cover ??= hit;
    else if (isWithin(hit, element) && otherControl(hit, element)) shared ??= point;
    else return { point, obstacle: null };
  }
  if (shared) return { point: shared, obstacle: null };
  const ignoresPointer = getComputedStyle(element).pointerEvents === 'none' && cover && isWithin(element, cover);
  return {
    point: points[0] ?? { x: 0, y: 0 },
    obstacle: ignoresPointer ? 'disabled' : cover ? coverOf(cover) : 'hidden',
  };
}

function isCutOff({ top, bottom, height }: DOMRect): boolean {
  return height < innerHeight && (top < 0 || bottom > innerHeight);
}

export function aim(element: Element): Aim {
  let best = bestPoint(element);
  if (best.obstacle || isCutOff(element.getBoundingClientRect())) {
    const shown = surfacesOf(element).find((it) => boxesOf(it).length > 0);
    shown?.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
    best = bestPoint(element);
  }
  const { x, y, width, height } = element.getBoundingClientRect();
  const toggle =
    isChecked(element) === null
      ? ((element as HTMLLabelElement).control ?? queryAll('input[type=checkbox], input[type=radio]', element)[0])
      : element;
  return {
    point: best.point,
    corner: { x, y },
    width,
    height,
    obstacle: isDisabled(element) ? 'disabled' : isMoving(element) ? 'moving' : best.obstacle,
    isChecked: toggle ? isChecked(toggle) : null,
    isSecret: holdsSecret(editableIn(element) ?? element),
  };
}

export function aimAtFrame(id: DocumentId, inner: Point): Aim {
  const frame = queryAll(FRAMES).find((it) => documentIn(it) === id);
  if (!(frame instanceof HTMLElement)) throw new Refused('stale');
  const locate = (): Point => {
    const { x, y, width } = frame.getBoundingClientRect();
    const { paddingLeft, paddingTop } = getComputedStyle(frame);
    const scale = width / frame.offsetWidth || 1;
    return {
      x: x + scale * (frame.clientLeft + parseFloat(paddingLeft) + inner.x),
      y: y + scale * (frame.clientTop + parseFloat(paddingTop) + inner.y),
    };
  };
  if (elementAt(locate()) !== frame) frame.scrollIntoView({ block: 'center', behavior: 'instant' });
  if (!elementAt(locate())) scrollBy({ top: locate().y - innerHeight / 2, behavior: 'instant' });
  const point = locate();
  const hit = elementAt(point);
  const obstacle = hit === frame ? null : hit ? coverOf(hit) : 'hidden';
  return { point, corner: point, width: 0, height: 0, obstacle, isChecked: null, isSecret: false };
}
