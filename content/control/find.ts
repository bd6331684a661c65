// The elements that might be a target. The worker chooses.
import { type Kind, kindOfOne } from './describe.ts';
import { contentOf, labelsOf, squeezed } from './names.ts';
import { narrowed } from './narrow.ts';
import { lookUp, nextRef, refFor } from './refs.ts';
import { unfit } from './refusal.ts';
import { isToggle, roleOf } from './roles.ts';
import { rowOf } from './rows.ts';
import { holdsSecret } from './secrets.ts';
import { ancestry, isDrawn, parentOf, queryAll } from './tree.ts';
import { walk } from './walk.ts';
import type { Candidate, Fit, Found, Query } from './wire.ts';

const CANDIDATES = 20;
const FITS: Fit[] = ['exact', 'ignoringCase', 'hidden', 'near'];
const LISTS = ['listbox', 'menu', 'tree'];
const OPTIONS = '[role=option], [role^=menuitem], [role=treeitem]';

type Matches = Map<Element, Fit>;

const isSeen = (element: Element): boolean =>
  isDrawn(element) || (isToggle(element) && labelsOf(element).some(isDrawn));
const bySight = (element: Element): [Element, Fit] => [element, isSeen(element) ? 'exact' : 'hidden'];

function bySelector({ selector, probes }: { selector: string; probes: boolean }): Matches {
  try {
    // Whether a test of an attribute holds must not tell what a secret field, or its wrapper, has in it.
    const tellsNothing = (element: Element): boolean =>
      !element.matches('input[type=hidden i], meta, script') &&
      !holdsSecret(element) &&
      !ancestry(element).some((it) => it.localName.includes('-') && queryAll('input', it).some(holdsSecret));
    return new Map(
      queryAll(selector)
        .filter((it) => !probes || tellsNothing(it))
        .map(bySight),
    );
  } catch {
    throw unfit('That is no valid CSS selector.');
  }
}

function byName({ role, name }: { role: string | null; name: string }): Matches {
  const [exact, lower] = [squeezed(name), squeezed(name).toLowerCase()];
  const matches: Matches = new Map();
  const controls = new Set<Element>();
  const add = (element: Element, fit: Fit | undefined): void => {
    if (fit && FITS.indexOf(fit) < FITS.indexOf(matches.get(element) ?? 'near') + 1) matches.set(element, fit);
  };
  const fitOf = (text: string): Fit | undefined => {
    if (text === exact) return 'exact';
    const other = text.toLowerCase();
    if (other === lower) return 'ignoringCase';
    return other.includes(lower) || (other.length > 2 && lower.includes(other)) ? 'near' : undefined;
  };
  let run: { text: string; first: Text; last: Text } | undefined;
  walk(document.documentElement, {
    isSatisfied: () => false,
    element(element, kind) {
      const fit = kind.name.text || !exact ? fitOf(kind.name.text) : undefined;
      if (fit && kind.takesRef) controls.add(element);
      if (role === null || role === kind.role) add(element, fit);
      else if (fit && kind.takesRef) add(element, 'near');
    },
    text(text, { namedIn }) {
      if (role !== null) return;
      if (!namedIn) run = { text: (run?.text ?? '') + text.data, first: run?.first ?? text, last: text };
      if (squeezed(text.data).toLowerCase() === lower) add(namedIn ?? parentOf(text)!, 'ignoringCase');
    },
    gap() {
      if (run) run.text += ' ';
    },
    boundary() {
      const fit = run?.text.trim() ? fitOf(squeezed(run.text)) : undefined;
      const holder = fit && ancestry(parentOf(run!.first)).find((it) => it.contains(run!.last));
      if (holder && !ancestry(holder).some((it) => matches.get(it) === fit)) add(holder, fit);
      run = undefined;
    },
  });
  // A label has the same words as its field.
  const named = [...matches].filter(([element, fit]) => controls.has(element) && fit === 'exact');
  const isOtherRole = ([element]: [Element, Fit]): number => Number(roleOf(element) !== role);
  return new Map(
    named.length > 0 ? named : [...matches].toSorted((one, other) => isOtherRole(one) - isOtherRole(other)),
  );
}

function hasText(wanted: string): boolean {
  const parts: string[] = [];
  walk(document.documentElement, {
    isSatisfied: () => false,
    element: (_, kind) => void parts.push(` ${kind.name.text} `),
    text: ({ data }, { namedIn }) => void parts.push(namedIn ? '' : data),
    gap: () => void parts.push(' '),
    boundary: (isLineBreak) => void parts.push(isLineBreak ? ' ' : ''),
  });
  const plain = (text: string): string => squeezed(text).toLowerCase();
  return plain(parts.join('')).includes(plain(wanted));
}

function candidate(element: Element, kind: Kind, fit: Fit): Candidate {
  const showsOptions = LISTS.includes(kind.role) && queryAll(OPTIONS, element).some(isDrawn);
  const states = showsOptions || element.getAttribute('aria-expanded') === 'true' ? ['expanded'] : [];
  const row = rowOf(element);
  // What is hidden is not read.
  const name = fit === 'hidden' ? '' : kind.name.text;
  const url = element instanceof HTMLAnchorElement ? element.href : undefined;
  const node = { depth: 0, role: kind.role, name, url, ref: refFor(element, kind), states, facts: [] };
  return { node, fit, row: row && fit !== 'hidden' ? contentOf(row).text : '' };
}

function matchesOf(query: Query): Matches {
  if ('ref' in query) return new Map([lookUp(query.ref) ?? []].flat().map(bySight));
  if ('within' in query) return narrowed(matchesOf(query.within.query), query.within.text);
  return 'css' in query ? bySelector(query.css) : 'named' in query ? byName(query.named) : new Map();
}

/** Those that fit it best. */
export function bestOf(query: Query): [Element, Fit][] {
  const groups = Map.groupBy(matchesOf(query), ([, fit]) => fit);
  return FITS.map((fit) => groups.get(fit)).find(Boolean) ?? [];
}

export function find(query: Query): Found {
  if ('containing' in query) {
    const node = { depth: 0, role: 'text', name: '', states: [], facts: [] };
    const candidates: Candidate[] = hasText(query.containing) ? [{ node, fit: 'exact', row: '' }] : [];
    return { candidates, count: candidates.length, nextRef: nextRef() };
  }
  const best = bestOf(query);
  const candidates = best.slice(0, CANDIDATES).map(([element, fit]) => candidate(element, kindOfOne(element), fit));
  return { candidates, count: best.length, nextRef: nextRef() };
}
