// What kind of thing an element is.

const set = (words: string): Set<string> => new Set(words.split(' '));

/** Their content is their name. */
const PRESSABLE = set('button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem');
const FIELDS = set('textbox searchbox combobox spinbutton slider');
const GROUPS = set(
  'alert alertdialog status dialog main navigation form search menu menubar listbox tablist tabpanel toolbar tree ' +
    'grid treegrid table row cell gridcell columnheader rowheader list listitem group radiogroup article tooltip ' +
    'progressbar heading img',
);
const OF_TAG = new Map(
  Object.entries({
    button: 'button',
    summary: 'button',
    textarea: 'textbox',
    dialog: 'dialog',
    main: 'main',
    nav: 'navigation',
    form: 'form',
    table: 'table',
    tr: 'row',
    td: 'cell',
    th: 'columnheader',
    li: 'listitem',
    fieldset: 'group',
    article: 'article',
    progress: 'progressbar',
    img: 'img',
    canvas: 'img',
    pre: 'pre',
    iframe: 'frame',
    frame: 'frame',
    embed: 'frame',
    object: 'frame',
    fencedframe: 'frame',
  }),
);
const OF_INPUT = new Map(
  Object.entries({
    button: 'button',
    submit: 'button',
    reset: 'button',
    image: 'button',
    file: 'button',
    checkbox: 'checkbox',
    radio: 'radio',
    range: 'slider',
    number: 'spinbutton',
    search: 'searchbox',
  }),
);
const HANDS = set('pointer grab grabbing move');

export const isPressable = (role: string): boolean => PRESSABLE.has(role) || role === 'clickable';
export const isField = (role: string): boolean => FIELDS.has(role);
export const isControl = (role: string): boolean => isPressable(role) || isField(role);

export const isEditor = (element: Element): element is HTMLElement =>
  element instanceof HTMLElement && element.isContentEditable && !element.parentElement?.isContentEditable;

/** Some editors take keys in a field out of sight, and draw the text themselves. */
export function isProxy(field: Element): boolean {
  if (field.localName !== 'textarea' || getComputedStyle(field).position !== 'absolute') return false;
  const holder = field.parentElement;
  const isClipped = holder?.clientHeight === 0 && getComputedStyle(holder).overflowY === 'hidden';
  return isClipped || Math.min(field.clientWidth, field.clientHeight) < 20;
}

export const isToggle = (element: Element | null): element is HTMLInputElement =>
  element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio');

/** Empty for an element that has none worth telling. */
export function roleOf(element: Element): string {
  const { localName } = element;
  const own = OF_TAG.get(localName);
  if (own === 'frame') return own;
  const declared = element.getAttribute('role')?.trim().split(' ')[0]?.toLowerCase() ?? '';
  if (isControl(declared)) return declared;
  if (element instanceof HTMLInputElement) return OF_INPUT.get(element.type) ?? 'textbox';
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if ((localName === 'a' || localName === 'area') && element.hasAttribute('href')) return 'link';
  if (own && isControl(own)) return own;
  if (isEditor(element)) return 'textbox';
  if (GROUPS.has(declared)) return declared;
  if (declared === 'presentation' || declared === 'none') return '';
  if (localName.endsWith('l') && element.matches(':is(ul, ol):is([aria-label], [aria-labelledby])')) return 'list';
  return own ?? (/^h[1-6]$/.test(localName) ? 'heading' : '');
}

/** What would tell a person, or a keyboard, that it can be clicked. */
export function invitesClick(element: Element, cursor: string, outerCursor: string): boolean {
  if (element instanceof HTMLLabelElement && element.control) return !element.control.checkVisibility();
  if (element === document.body || element === document.documentElement) return false;
  const isFocusable = Number(element.getAttribute('tabindex') ?? -1) >= 0;
  const isMarked = element.hasAttribute('onclick') || element.getAttribute('draggable') === 'true';
  return (HANDS.has(cursor) && cursor !== outerCursor) || isMarked || isFocusable;
}

export function scrolls(element: Element, { overflowX, overflowY }: CSSStyleDeclaration): boolean {
  if (element === document.scrollingElement) return false;
  const allows = (overflow: string): boolean => overflow === 'auto' || overflow === 'scroll';
  return (
    (allows(overflowY) && element.scrollHeight > element.clientHeight + 4) ||
    (allows(overflowX) && element.scrollWidth > element.clientWidth + 4)
  );
}
