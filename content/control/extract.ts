// What a `read` step returns: the text that a person sees, and no secret.
import { isChecked, valueOf } from './describe.ts';
import { unfit } from './refusal.ts';
import { holdsSecret } from './secrets.ts';
import { isDrawn } from './tree.ts';
import { walk } from './walk.ts';
import type { Content, Field } from './wire.ts';

export const TABLES = 'table, [role=table], [role=grid], [role=treegrid]';
export const LISTS = 'ul, ol, [role=list], [role=listbox], [role=feed]';
const ITEMS = 'li, [role=listitem], [role=option], [role=article], article';
const CELLS = 'td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]';
/** Past the limits, so that the worker can name them. */
const [MOST_ITEMS, MOST_CHARS, WIDEST_SPAN] = [10_001, 5_000_000, 100];

function textOf(root: Element): string {
  let [text, isInLine] = ['', false];
  const add = (part: string): void => void ([text, isInLine] = [text + part, true]);
  walk(root, {
    isSatisfied: () => text.length > MOST_CHARS,
    element(element, { role, name }) {
      const value = holdsSecret(element) ? undefined : valueOf(element);
      if (value) add(` ${value} `);
      else if (role === 'img') add(` ${name.text} `);
      else if (isChecked(element) && role !== 'button') add(' [x] ');
      else if (element.matches(CELLS)) add(' ');
    },
    text({ data }, { isDecoration, keepsLines }) {
      if (isDecoration || (!isInLine && !keepsLines && !data.trim())) return;
      // Kept apart from the spaces that are squeezed below.
      add(keepsLines ? data.replaceAll(' ', '\0') : data.replace(/\s+/g, ' '));
    },
    gap: () => void (text += ' '),
    boundary(isLineBreak) {
      if (isLineBreak && isInLine) [text, isInLine] = [`${text}\n`, false];
    },
  });
  const lines = text.replace(/ +/g, ' ').replace(/ ?\n ?/g, '\n');
  return lines.trim().replaceAll('\0', ' ');
}

function drawnIn(holder: Element, selector: string): Element[] {
  try {
    return [...(holder.shadowRoot ?? holder).querySelectorAll(selector)].filter(isDrawn);
  } catch {
    throw unfit('One of its CSS selectors is not valid.');
  }
}

/** Without those of a list or table inside it. */
const ownParts = (holder: Element, parts: string, holders: string): Element[] =>
  drawnIn(holder, parts).filter((it) => [holder, null].includes(it.parentElement?.closest(holders) ?? null));

function fieldOf(item: Element, { selector, attribute }: Field): string | null {
  const read = (element: Element): string | null => {
    const value = attribute === null ? textOf(element) : element.getAttribute(attribute);
    return value && (attribute === 'href' || attribute === 'src')
      ? (URL.parse(value, document.baseURI)?.href ?? value)
      : value;
  };
  const texts = (selector ? drawnIn(item, selector) : [item]).map(read).filter((it) => it !== null);
  return texts.length > 0 ? texts.join(', ') : null;
}

const cellsOf = (row: Element): Element[] => ownParts(row, CELLS, 'tr, [role=row]');
const isHead = (row: Element): boolean =>
  row.parentElement?.localName === 'thead' ||
  (!row.matches('thead ~ * > tr') &&
    cellsOf(row).every((cell) => cell.matches('th:not([scope=row]), [role=columnheader]')));

/** A cell stands in each row and column that it spans. */
function gridOf(rows: Element[]): string[][] {
  const grid = rows.map((): string[] => []);
  rows.forEach((row, top) => {
    let left = 0;
    for (const cell of cellsOf(row)) {
      while (grid[top]![left] !== undefined) left++;
      const [text, { colSpan = 1, rowSpan = 1 }] = [textOf(cell), cell as Partial<HTMLTableCellElement>];
      for (const line of grid.slice(top, top + Math.min(rowSpan || 1, WIDEST_SPAN))) {
        for (let column = 0; column < Math.min(colSpan, WIDEST_SPAN); column++) line[left + column] = text;
      }
    }
  });
  return grid.map((line) => Array.from(line, (text) => text ?? ''));
}

export function extract(element: Element, { each, fields }: { each: string | null; fields: Field[] }): Content {
  if (holdsSecret(element)) throw unfit('It is a secret field.');
  const isTable = each === null && element.matches(TABLES);
  const rows = isTable ? ownParts(element, 'tr, [role=row]', TABLES).filter((it) => cellsOf(it).length > 0) : [];
  const firstOfBody = rows.findIndex((row) => !isHead(row));
  const head = rows.splice(0, firstOfBody < 0 ? rows.length : firstOfBody);
  const listed = each === null ? element.matches(LISTS) && ownParts(element, ITEMS, LISTS) : drawnIn(element, each);
  const items = (isTable ? rows : listed || undefined)?.slice(0, MOST_ITEMS);
  const record = (item: Element): (string | null)[] => fields.map((field) => fieldOf(item, field));
  if (fields.length > 0) return items ? { table: { head: [], rows: items.map(record) } } : { record: record(element) };
  if (isTable) return { table: { head: gridOf(head).at(-1) ?? [], rows: gridOf(items!) } };
  return items ? { items: items.map(textOf) } : { text: textOf(element) };
}
