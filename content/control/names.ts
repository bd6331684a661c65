// What an element is called. No name is ever made of what a field holds.
import { perCommand } from './memo.ts';
import { isEditor, isField, isPressable } from './roles.ts';
import { childrenOf } from './tree.ts';

const NAME_CHARS = 100;
/** For a name that is not the whole content, which then follows it. */
const CUT_NAME_CHARS = 40;
const MOST_NODES = 300;
const SILENT = new Set(['script', 'style', 'noscript', 'template', 'select', 'textarea', 'input', 'datalist']);
const TOOLTIP = /^data-(.*-)?(tooltip|tip|title)(-content)?$/;
const ICON = /(?:^|[\s#/])(?:icon|fa|bi|mdi|ti|ri|pi|lucide|glyphicon|[a-z]*icons?)[-_]+([a-z][\w-]*)/gi;
const ICON_STYLES = /^(solid|regular|light|fw|lg|sm|xs|only|button|btn)$/;

export const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim();
export const cut = (text: string, chars: number): string => (text.length > chars ? `${text.slice(0, chars)}…` : text);

const labelsIn = perCommand((root: Document | ShadowRoot) =>
  Map.groupBy(root.querySelectorAll('label'), (label): Element | null => label.control),
);

export const labelsOf = (element: Element): HTMLLabelElement[] =>
  labelsIn(element.getRootNode() as Document | ShadowRoot).get(element) ?? [];

/** Some tooltips copy themselves into it at the first hover, and a name must not change under the pointer. */
function ariaLabelOf(element: Element): string | undefined {
  const label = element.getAttribute('aria-label');
  const isTooltip = (name: string): boolean => TOOLTIP.test(name) && element.getAttribute(name) === label;
  return !label || (element.getAttributeNames().some(isTooltip) && /\p{L}/u.test(element.textContent))
    ? undefined
    : label;
}

/** Its text as it would be read out, as far as a name goes. */
export function contentOf(root: Element): { text: string; isWhole: boolean } {
  let [text, visited] = ['', 0];
  const isFull = (): boolean => visited > MOST_NODES || text.length > 2 * NAME_CHARS;
  const visit = (element: Element): void => {
    if (SILENT.has(element.localName) || isEditor(element)) return;
    for (const child of childrenOf(element)) {
      if (isFull()) return;
      if (child instanceof Text) text = (text + child.data.slice(0, 5000)).replace(/\s+/g, ' ');
      if (!(child instanceof Element) || child.getAttribute('aria-hidden') === 'true') continue;
      visited++;
      const { display, visibility } = getComputedStyle(child);
      if ((display === 'none' && child.localName !== 'title') || visibility === 'hidden') continue;
      const gap = display === 'inline' && child.localName !== 'br' ? '' : ' ';
      const label = ariaLabelOf(child) || child.getAttribute('alt');
      text += label ? ` ${label} ` : gap;
      if (!label) visit(child);
      text += gap;
    }
  };
  visit(root);
  const whole = squeezed(text);
  return { text: whole, isWhole: !isFull() && whole.length <= NAME_CHARS };
}

const textOf = (elements: (Element | null)[]): string => elements.map((it) => (it ? contentOf(it).text : '')).join(' ');

function authoredName(element: Element): string {
  const root = element.getRootNode() as Document;
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const named = squeezed(textOf(ids.map((id) => root.getElementById(id)))) || ariaLabelOf(element)?.trim();
  if (named) return named;
  if (element instanceof HTMLInputElement && ['submit', 'button', 'reset'].includes(element.type)) {
    return element.value || element.type;
  }
  if (element.matches('fieldset, table')) return textOf([element.querySelector(':scope > :is(legend, caption)')]);
  const labels = element.matches('input, select, textarea, progress') ? textOf(labelsOf(element)) : '';
  return labels.trim() || element.getAttribute('alt') || '';
}

/** For what has no name: its tooltip, its icon, or what its author calls it. */
export function hintFor(element: Element): string {
  const inner = element.firstElementChild ? [...element.querySelectorAll('svg, use, i, img, span')] : [];
  const parts = [element, ...inner.slice(0, 4)];
  for (const part of parts) {
    const tooltip = part.getAttributeNames().find((name) => name === 'title' || TOOLTIP.test(name));
    if (tooltip && part.getAttribute(tooltip)) return part.getAttribute(tooltip)!;
  }
  const marks = parts.flatMap((part) => ['class', 'href', 'data-icon'].map((name) => part.getAttribute(name) ?? ''));
  const icon = [...marks.join(' ').matchAll(ICON)].map(([, name]) => name!).find((name) => !ICON_STYLES.test(name));
  const file = parts.find((part) => part.localName === 'img')?.getAttribute('src');
  const own = ['name', 'data-testid', 'data-action', 'id'].map((name) => element.getAttribute(name));
  const path = element.getAttribute('href')?.replace(/[?#].*/s, '');
  const glyph = isEditor(element) || SILENT.has(element.localName) ? '' : squeezed(element.textContent).slice(0, 30);
  const hints = [
    icon,
    glyph,
    ...own,
    /([\w-]+)\.\w+(?:$|\?)/.exec(file ?? '')?.[1],
    path,
    element.getAttribute('class')?.trim().split(' ')[0],
  ];
  return hints.find(Boolean)?.slice(0, CUT_NAME_CHARS) ?? '';
}

export interface Name {
  text: string;
  /** It says all that the element's own text does. */
  isContent: boolean;
}

/** What `opens` a list is known by what it shows while that is closed. */
export function nameOf(element: Element, role: string, opens = role === 'combobox'): Name {
  const name = (text: string, isContent = false): Name => ({ text: cut(squeezed(text), NAME_CHARS), isContent });
  const authored = authoredName(element);
  if (authored.trim()) return name(authored);
  if (opens || isPressable(role) || role === 'heading' || role === 'text') {
    const { text, isWhole } = contentOf(element);
    if (text) return name(isWhole ? text : cut(text, CUT_NAME_CHARS), isWhole);
  }
  const placeholder = ['placeholder', 'aria-placeholder', 'data-placeholder'].map((it) => element.getAttribute(it));
  if (isField(role)) return name(element.getAttribute('title') || placeholder.find(Boolean) || hintFor(element));
  if (opens || isPressable(role)) return name(hintFor(element));
  return name(role === 'frame' || role === 'img' ? (element.getAttribute('title') ?? '') : '');
}
