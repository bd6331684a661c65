// `TARGET in "text"`. The text must be one whole text of the element's own row, or its section's
// heading: anything looser would find a neighbour once the row has gone.
import { perCommand } from './memo.ts';
import { squeezed } from './names.ts';
import { isControl, roleOf } from './roles.ts';
import { rowOf, ROWS } from './rows.ts';
import { ancestry, childrenOf, isDrawn } from './tree.ts';
import type { Fit } from './wire.ts';

const SECTIONS =
  'section, fieldset, form, dialog, aside, nav, details, table, [role=dialog], [role=alertdialog], [role=group], ' +
  '[role=region], [role=tabpanel], [role=navigation]';
const HEADINGS = 'h1, h2, h3, h4, h5, h6, [role=heading], legend, caption, summary';
const SILENT = 'script, style, textarea, select, [contenteditable]';
const MOST_NODES = 300;
const TEXT_CHARS = 200;
const LEVELS = 25;

/** In order, and without those of the rows inside it. */
export const textsOf = perCommand((row: Element): string[] => {
  const texts: string[] = [];
  let visited = 0;
  /** Gives its whole text. */
  const visit = (element: Element): string => {
    if (element.matches(SILENT) || (element !== row && element.matches(ROWS)) || !isDrawn(element)) return '';
    const [at, parts] = [texts.length, [] as string[]];
    for (const child of childrenOf(element)) {
      if (++visited > MOST_NODES) return '';
      if (child instanceof Element) parts.push(visit(child));
      else if (child instanceof Text) texts.push(squeezed(parts[parts.push(child.data) - 1]!));
    }
    // A text that was written in several nodes comes before its parts, unless it spans cells.
    const isLeaf = element.childElementCount === 0 || element.matches('a, td, th, label');
    texts.splice(isLeaf ? at : texts.length, 0, squeezed(parts.join('')));
    return parts.join('');
  };
  visit(row);
  return [...new Set(texts)].filter((text) => text && text.length <= TEXT_CHARS);
});

function hasTextOfItsOwn(holder: Element, control: Element): boolean {
  const others = (element: Element): boolean =>
    element !== control &&
    !element.matches(SILENT) &&
    (roleOf(element) === 'link' || !isControl(roleOf(element))) &&
    childrenOf(element).some((it) => (it instanceof Element ? others(it) : it instanceof Text && it.data.trim()));
  return others(holder);
}

/** Nearest first. A lone item has no twin to know it by, so it ends where there is some text. */
export function rowsAround(control: Element): Element[] {
  const around = ancestry(control).take(LEVELS).toArray();
  const nearest =
    rowOf(control) ?? around.slice(1, 4).find((it) => !it.matches('body, main') && hasTextOfItsOwn(it, control));
  return around.filter((it) => it === nearest || it.matches(ROWS));
}

/** Of a section, or of any element that starts with a heading. */
function headingOf(element: Element): string | undefined {
  const isSection = element.matches(SECTIONS);
  const label = isSection && element.getAttribute('aria-label');
  if (label) return squeezed(label);
  const first = element.firstElementChild;
  const heading = isSection ? element.querySelector(HEADINGS) : first?.matches(HEADINGS) ? first : null;
  if (!heading || !isDrawn(heading) || element.matches('body, main')) return undefined;
  // One that has several of that rank is no single section.
  const isAlone = element.querySelectorAll(heading.localName).length === 1;
  return isAlone ? squeezed(heading.textContent) : undefined;
}

const headingOfOne = perCommand(headingOf);

export const headingsAround = (control: Element): string[] =>
  ancestry(control)
    .take(LEVELS)
    .flatMap((it) => [headingOfOne(it) || []].flat())
    .toArray();

export function narrowed(matches: Map<Element, Fit>, wanted: string): Map<Element, Fit> {
  const text = squeezed(wanted);
  const distance = (element: Element): number => {
    const rows = rowsAround(element);
    // An outer row has the texts of the items beside the element's own, unless those are marked as rows.
    const list = rows[0]?.matches(ROWS) ? null : rows[0]?.parentElement;
    const hasIt = (it: Element, index: number): boolean =>
      textsOf(it).includes(text) && !(index > 0 && list && textsOf(list).includes(text));
    const row = rows.findIndex(hasIt);
    return row >= 0 ? row : headingsAround(element).includes(text) ? LEVELS : Infinity;
  };
  const byDistance = Map.groupBy(matches, ([element, fit]) => (fit === 'near' ? Infinity : distance(element)));
  byDistance.delete(Infinity);
  return new Map(byDistance.get(Math.min(...byDistance.keys())));
}
