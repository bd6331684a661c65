// Lists reuse their rows for other items, so a control in a row is known by the row's text too.
import { perCommand } from './memo.ts';
import { labelsOf, squeezed } from './names.ts';
import { ancestry, childrenOf } from './tree.ts';

export const ROWS = 'tr, li, article, [role=row], [role=listitem], [role=option], [role=treeitem], [role=article]';
const LEVELS = 10;
const PIECES = 12;
const MOST_NODES = 150;

/** The first texts in it, without what is typed. */
export const piecesOf = perCommand((row: Element): string[] => {
  const pieces: string[] = [];
  let visited = 0;
  const visit = (element: Element): void => {
    if (element.matches('script, style, textarea, select, [contenteditable], time')) return;
    for (const child of childrenOf(element)) {
      if (pieces.length === PIECES || ++visited > MOST_NODES) return;
      if (child instanceof Element) visit(child);
      else if (child instanceof Text && child.data.trim()) pieces.push(squeezed(child.data.slice(0, 200)));
    }
  };
  visit(row);
  return pieces;
});

const markOf = (control: Element): string =>
  ['aria-label', 'placeholder', 'title'].map((name) => control.getAttribute(name)).join() +
  control.textContent.slice(0, 100);

/** Whether a sibling is built alike and has the same control, so that only their text tells them apart. */
function hasTwin(row: Element, control: Element): boolean {
  return [row.previousElementSibling, row.nextElementSibling].some((sibling) => {
    if (sibling?.localName !== row.localName || piecesOf(row).length <= piecesOf(control).length) return false;
    const alike = sibling.getElementsByTagName(control.localName);
    for (let index = 0; index < 10 && alike[index]; index++) if (markOf(alike[index]!) === markOf(control)) return true;
    return false;
  });
}

export function rowOf(control: Element): Element | undefined {
  const near = ancestry(control).take(LEVELS).toArray();
  const isLabelled = control.matches('input, select, textarea') && labelsOf(control).length > 0;
  return near.find((it) => it.matches(ROWS) || (it !== control && !isLabelled && hasTwin(it, control)));
}

/** A row may gain or lose its last texts, as when the pointer brings up its buttons. */
export function isSameRow(then: string[], now: string[]): boolean {
  const shared = Math.min(then.length, now.length);
  return shared === 0
    ? then.length === now.length
    : then.slice(0, shared).every((piece, index) => piece === now[index]);
}
