// One element as a node of the outline.
import { documentIn } from './frames.ts';
import { cut, type Name, nameOf, squeezed } from './names.ts';
import { invitesClick, isControl, isEditor, isField, isToggle, roleOf, scrolls } from './roles.ts';
import { percentOf } from './scroll.ts';
import { holdsSecret } from './secrets.ts';
import { parentOf } from './tree.ts';
import type { Node as OutlineNode } from './wire.ts';

const OPTIONS = 15;
const FORMATTED = new Set(['date', 'time', 'datetime-local', 'month', 'week', 'color', 'file']);
const ARIA_STATES = ['expanded', 'selected', 'pressed', 'invalid'];

export interface Kind {
  role: string;
  name: Name;
  takesRef: boolean;
  isScrollable: boolean;
}

/** `undefined` for an element that only holds others. */
export function kindOf(element: Element, style: CSSStyleDeclaration, outerCursor: string): Kind | undefined {
  let role = roleOf(element);
  const isPlain = isControl(role) || element instanceof HTMLSelectElement;
  const isScrollable = !isPlain && scrolls(element, style);
  const isClickable = !isPlain && role !== 'frame' && invitesClick(element, style.cursor, outerCursor);
  if (isScrollable) role ||= 'scrollable';
  if (isClickable && (role === '' || role === 'img')) role = 'clickable';
  if (role === '') return undefined;
  return {
    role,
    name: nameOf(element, role, role === 'combobox' || (isClickable && role === 'menu')),
    takesRef: isPlain || isClickable || isScrollable,
    isScrollable,
  };
}

/** For any element, outside a walk. */
export function kindOfOne(element: Element): Kind {
  const parent = parentOf(element);
  const kind = kindOf(element, getComputedStyle(element), parent ? getComputedStyle(parent).cursor : '');
  return kind ?? { role: 'text', name: nameOf(element, 'text'), takesRef: false, isScrollable: false };
}

export function isChecked(element: Element): boolean | null {
  if (isToggle(element)) return element.checked;
  const state = element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed');
  return state === null ? null : state === 'true';
}

export const isDisabled = (element: Element): boolean =>
  element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null;

/** What it holds, secret or not. */
export function valueOf(element: Element): string | undefined {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((it) => it.label).join('\n');
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLInputElement) {
    if (element.type === 'file') return [...(element.files ?? [])].map((file) => file.name).join(', ');
    return isField(roleOf(element)) ? element.value : undefined;
  }
  if (isEditor(element)) return element.innerText.replace(/\n{2,}/g, '\n').trimEnd();
  if (element instanceof HTMLProgressElement) return `${Math.round(100 * element.position)}%`;
  return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? undefined;
}

export function optionsOf(list: HTMLSelectElement, most: number): string[] {
  const labels = [...list.options].filter((it) => !it.disabled).map((it) => cut(squeezed(it.label), 100));
  return labels.length > most ? [...labels.slice(0, most), `… ${labels.length - most} more`] : labels;
}

export function describe(element: Element, kind: Kind, depth: number, valueChars: number): OutlineNode {
  const { role, name, takesRef, isScrollable } = kind;
  const node: OutlineNode = { depth, role, name: name.text, states: [], facts: [] };
  if (role === 'heading') node.level = Number(element.getAttribute('aria-level') ?? element.localName[1]) >>> 0 || 2;
  if (role === 'frame') node.document = documentIn(element);
  if (isScrollable) node.facts.push(['scroll', `${percentOf(element)}%`]);
  if (!takesRef && role !== 'progressbar') return node;

  if (element instanceof HTMLAnchorElement && /^https?:/.test(element.href)) {
    node.url = cut(element.origin === origin ? element.pathname + element.search + element.hash : element.href, 500);
  }
  const value = valueOf(element);
  if (value && holdsSecret(element)) node.states.push('filled');
  else if (value) node.value = cut(value, valueChars);
  if (element instanceof HTMLSelectElement) {
    const labels = optionsOf(element, OPTIONS);
    node.facts.push(['options', labels.join(labels.some((it) => it.includes('|')) ? '\n' : ' | ')]);
  }
  if (element instanceof HTMLInputElement && FORMATTED.has(element.type)) node.facts.push(['type', element.type]);
  const placeholder = squeezed(element.getAttribute('placeholder') ?? '');
  if (placeholder && !value && !placeholder.startsWith(name.text.slice(0, 99)))
    node.facts.push(['placeholder', cut(placeholder, 60)]);
  if (isChecked(element) && !element.hasAttribute('aria-pressed')) node.states.push('checked');
  node.states.push(...ARIA_STATES.filter((state) => element.getAttribute(`aria-${state}`) === 'true'));
  if (element.matches('details[open] > summary')) node.states.push('expanded');
  if (element.matches('[readonly]')) node.states.push('readonly');
  if (element.matches(':user-invalid:not([aria-invalid=true])') && !holdsSecret(element)) {
    node.facts.push(['invalid', (element as HTMLInputElement).validationMessage]);
  }
  if (isDisabled(element)) node.states.push('disabled');
  return node;
}
