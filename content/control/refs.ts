// A ref stands for one element under one name in one row, and for nothing once any of those changes.
import { type Kind, kindOfOne } from './describe.ts';
import { Refused } from './refusal.ts';
import { isSameRow, piecesOf, rowOf } from './rows.ts';

interface Entry {
  element: Element;
  identity: string;
  row: Element | undefined;
  pieces: string[];
}

const entries = new Map<number, Entry>();
const refs = new WeakMap<Element, number>();
/** Rows in which a step has just changed a value, which may change a total beside it. */
let editedRows = new WeakSet<Element>();
let next = 1;

export const nextRef = (): number => next;

export function countRefsFrom(lowestUnused: number): void {
  // The answer that held these was lost, so the worker may give their numbers to another frame.
  for (let ref = lowestUnused; ref < next; ref++) entries.delete(ref);
  next = lowestUnused;
}

export function forgetRefs(): void {
  entries.clear();
}

const identityOf = (element: Element, { role, name }: Kind): string =>
  `${role} ${name.text} ${element.getAttribute('href')}`;

function holds(entry: Entry, kind: Kind): boolean {
  const { element, row, pieces } = entry;
  if (!element.isConnected || entry.identity !== identityOf(element, kind)) return false;
  if (!row) return true;
  const now = piecesOf(row);
  const hasRow = row.contains(element) || row.getRootNode() !== element.getRootNode();
  if (!hasRow || !(isSameRow(pieces, now) || (editedRows.has(row) && pieces[0] === now[0]))) return false;
  if (editedRows.has(row)) entry.pieces = now;
  return true;
}

export function refFor(element: Element, kind: Kind): number {
  const known = refs.get(element) ?? 0;
  const entry = entries.get(known);
  if (entry?.element === element) {
    if (holds(entry, kind)) return known;
    entries.delete(known);
  }
  // What scrolls or is typed in changes its own text.
  const row = kind.isScrollable ? undefined : rowOf(element);
  entries.set(next, { element, identity: identityOf(element, kind), row, pieces: row ? piecesOf(row) : [] });
  refs.set(element, next);
  return next++;
}

export function lookUp(ref: number): Element | undefined {
  const entry = entries.get(ref);
  if (entry?.element.isConnected && holds(entry, kindOfOne(entry.element))) return entry.element;
  entries.delete(ref);
  return undefined;
}

function orStale(element: Element | undefined): Element {
  if (!element?.isConnected) throw new Refused('stale');
  return element;
}

export const elementOf = (ref: number): Element => orStale(lookUp(ref));

/** To see what a step has done to it. */
export const lastKnownAs = (ref: number): Element => orStale(entries.get(ref)?.element);

export function noteEdit(element: Element): void {
  const row = entries.get(refs.get(element) ?? 0)?.row;
  if (row) editedRows.add(row);
}

/** After a walk that has seen every row as it is now. */
export function sweepRefs(): void {
  editedRows = new WeakSet();
  for (const [ref, { element }] of entries) if (!element.isConnected) entries.delete(ref);
}
