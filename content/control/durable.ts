// A target that will find an element on later visits: its role and name, narrowed by its row or
// section, and a selector as the last resort.
import { kindOfOne } from './describe.ts';
import { bestOf } from './find.ts';
import { headingsAround, narrowed, rowsAround, textsOf } from './narrow.ts';
import { isField } from './roles.ts';
import { rowOf } from './rows.ts';
import { uniqueSelector } from './selector.ts';
import type { Fit, Query } from './wire.ts';

const TRIED_TEXTS = 8;

const isOnly = (found: Iterable<[Element, Fit]>, element: Element): boolean =>
  [...found].every(([other, fit]) => other === element && fit !== 'near') && [...found].length === 1;

/** As in "Issues 30", which is another name tomorrow. */
function endsInCounter(element: Element): boolean {
  const counter = element.lastElementChild?.textContent.trim() ?? '';
  return /^\d[\d.,]*[k+]?$/.test(counter) && element.textContent.trim() !== counter;
}

function byName(element: Element): Query | undefined {
  const { role, name } = kindOfOne(element);
  if (!name.text || endsInCounter(element)) return undefined;
  const query: Query = { named: { role: role === 'text' ? null : role, name: name.text } };
  const found = bestOf(query);
  const own = new Set([name.text, ...textsOf(element)]);
  const row = rowOf(element);
  const first = row && textsOf(row).find((text) => /\p{L}/u.test(text));
  // Even the only "Delete" belongs to its row, and tomorrow's row may be another.
  const isKnownByRow = first !== undefined && !own.has(first) && !first.includes(name.text);
  if (isOnly(found, element) && !isKnownByRow) return query;

  const texts = rowsAround(element).flatMap((it) => textsOf(it).filter((text) => !own.has(text)));
  const worded = texts.toSorted((one, other) => Number(/\p{L}/u.test(other)) - Number(/\p{L}/u.test(one)));
  const text = [...worded.slice(0, TRIED_TEXTS), ...headingsAround(element)].find((it) =>
    isOnly(narrowed(new Map(found), it), element),
  );
  return text === undefined ? undefined : { within: { query, text } };
}

/** What `isRead` changes its text, so only a field is known by its name then. */
export function identify(element: Element, isRead: boolean): Query | null {
  const named = !isRead || isField(kindOfOne(element).role) ? byName(element) : undefined;
  const selector = named ? undefined : uniqueSelector(element);
  return named ?? (selector ? { css: { selector, probes: false } } : null);
}
