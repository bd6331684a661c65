// Readies fields for typing, sets those that take no typing, and reads them back.
import { optionsOf, valueOf } from './describe.ts';
import { documentIn, FRAMES } from './frames.ts';
import { squeezed } from './names.ts';
import { noteEdit } from './refs.ts';
import { unfit } from './refusal.ts';
import { isEditor, isField, isProxy, roleOf } from './roles.ts';
import { holdsSecret } from './secrets.ts';
import { ancestry, focusedElement, isDrawn, isWithin, queryAll } from './tree.ts';
import type { Choice, Entry, Focus, Held } from './wire.ts';

const FORMATS = new Map(
  Object.entries({
    date: '2031-05-04',
    time: '14:30',
    'datetime-local': '2031-05-04T14:30',
    month: '2031-05',
    week: '2031-W18',
    color: '#336699',
    range: 'a number on its scale',
  }),
);
/** An editor may draw only a part of a text that is longer. */
const DRAWN_CHARS = 1_000;

type TextField = HTMLInputElement | HTMLTextAreaElement;

export const isTextField = (element: Element | null): element is TextField =>
  element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && isField(roleOf(element)));

const isEditable = (element: Element): boolean =>
  isTextField(element) || isEditor(element) || element.matches('select, [role=slider], [role=textbox]');

/** The element, or the one field that it wraps or labels. */
export function editableIn(element: Element): HTMLElement | undefined {
  if (element instanceof HTMLLabelElement && element.control) return editableIn(element.control);
  const editor = element instanceof HTMLElement && element.isContentEditable && ancestry(element).find(isEditor);
  if (editor || (isEditable(element) && !element.querySelector('input, textarea')))
    return (editor || element) as HTMLElement;
  const inner = queryAll('input, textarea, select, [contenteditable]', element).filter(
    (it) => isEditable(it) && isDrawn(it),
  );
  return inner.length === 1 ? (inner[0] as HTMLElement) : undefined;
}

/** What the page last heard has the focus. */
let announced: Element | null = null;

export function takeFocus(element: HTMLElement): void {
  element.focus({ preventScroll: true });
  const before = announced;
  announced = focusedElement();
  // A page without the system's focus gets no such events by itself, not even for its own `focus()`.
  if (document.hasFocus() || announced === before) return;
  for (const [target, type] of [
    [before, 'blur'],
    [before, 'focusout'],
    [announced, 'focus'],
    [announced, 'focusin'],
  ] as const) {
    target?.dispatchEvent(new FocusEvent(type, { bubbles: type.length > 'focus'.length, composed: true }));
  }
}

export function focus(element: Element | null): Focus {
  if (element) {
    const focused = focusedElement();
    const inner = editableIn(element);
    const wanted = (element as HTMLElement).tabIndex >= 0 ? element : (inner ?? element);
    if (!focused || !isWithin(focused, element)) takeFocus(wanted as HTMLElement);
    const now = focusedElement();
    if (!now || !(isWithin(now, element) || now === inner))
      throw unfit('It cannot take the focus. Click it, then press with no target.');
  }
  const focused = focusedElement();
  if (focused?.matches(FRAMES)) return { inFrame: documentIn(focused) ?? null };
  return {
    here: { isSecret: focused !== null && holdsSecret(focused), takesText: isTextField(focused) && !focused.readOnly },
  };
}

function announce(field: Element): void {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

function optionFor(list: HTMLSelectElement, label: string): HTMLOptionElement | undefined {
  const options = [...list.options].filter((option) => !option.disabled);
  const wanted = squeezed(label);
  return (
    options.find((option) => squeezed(option.label) === wanted) ??
    options.find((option) => squeezed(option.label).toLowerCase() === wanted.toLowerCase()) ??
    options.find((option) => option.value === label)
  );
}

export function choose(element: Element, label: string): Choice {
  const list = editableIn(element);
  if (!(list instanceof HTMLSelectElement)) return 'custom';
  const option = optionFor(list, label);
  if (!option) return { among: optionsOf(list, 40) };
  noteEdit(element);
  takeFocus(list);
  option.selected = true;
  announce(list);
  return 'chosen';
}

function set(field: HTMLSelectElement | HTMLInputElement, value: string): void {
  if (field instanceof HTMLSelectElement) {
    const chosen = (field.multiple ? value.split('\n').filter(Boolean) : [value]).map((label) =>
      optionFor(field, label),
    );
    if (chosen.includes(undefined)) throw unfit('It has no such option. Use select, which lists them.');
    for (const option of field.options) option.selected = chosen.includes(option);
  } else {
    const trial = field.cloneNode() as HTMLInputElement;
    trial.value = value.trim();
    const fits =
      field.type === 'range'
        ? Number(trial.value) === Number(value)
        : field.type === 'color'
          ? trial.value === value.toLowerCase()
          : trial.value || !value;
    if (!fits) throw unfit(`It takes a value like ${FORMATS.get(field.type)}.`);
    field.value = trial.value;
  }
  announce(field);
}

export function enter(element: Element, value: string): Entry {
  const field = editableIn(element);
  if (!field) throw unfit('It is no field or editor. To pick from a list use select, and for a box use check.');
  if (field.matches('[readonly], [aria-readonly=true]')) throw unfit('It is read-only.');
  noteEdit(element);
  takeFocus(field);
  if (field instanceof HTMLSelectElement || (field instanceof HTMLInputElement && FORMATS.has(field.type))) {
    set(field, value);
    return 'set';
  }
  if (field.matches('[role=slider]')) return 'slider';
  // A page may refuse the focus, and the text must not go to whatever had it.
  const focused = focusedElement();
  if (!focused || !isWithin(focused, field))
    throw unfit('It does not take the focus. Click it, and fill the field that appears.');
  if (isTextField(field)) field.select();
  else getSelection()?.selectAllChildren(field);
  return isTextField(field) && !isProxy(field) ? 'field' : 'editor';
}

export function verify(element: Element, value: string): Held {
  const field = editableIn(element) ?? element;
  const drawn = isProxy(field) ? (field.parentElement?.parentElement?.innerText ?? '') : undefined;
  const held =
    drawn ??
    (field.getAttribute('aria-valuenow') && !isTextField(field)
      ? field.getAttribute('aria-valuenow')!
      : (valueOf(field) ?? field.textContent));
  const bare = (text: string): string => text.replace(/[\s\u200b\ufeff]/g, '').toLowerCase();
  const [has, wanted] = [bare(held), bare(value)];
  // A mask may add marks of its own, but must lose none of ours.
  let matched = 0;
  const isMasked = [...has].every((it) =>
    wanted.startsWith(it, matched) ? (matched += it.length) : !/[\p{L}\p{N}]/u.test(it),
  );
  const isRight =
    field instanceof HTMLSelectElement ||
    (isMasked && matched === wanted.length) ||
    (has !== '' && wanted !== '' && Number(has) === Number(wanted)) ||
    // Line numbers stand between the lines.
    (drawn !== undefined &&
      bare(drawn + valueOf(field)).includes(bare(value.trimEnd().split('\n').at(-1)!).slice(-50))) ||
    (wanted !== '' &&
      field.matches('[aria-autocomplete=both], [aria-autocomplete=inline]') &&
      has.startsWith(wanted)) ||
    (!isTextField(field) && wanted.length > DRAWN_CHARS && has.endsWith(wanted.slice(-50)));
  return { isRight, value: holdsSecret(field) ? null : held.slice(0, 400) };
}
