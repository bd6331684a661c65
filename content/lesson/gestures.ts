// What the user clicks, types and picks. Each element is identified before the page can react.
import { kindOfOne, valueOf } from '../control/describe.ts';
import { identify } from '../control/durable.ts';
import { isTextField } from '../control/fields.ts';
import { isEditor, isToggle } from '../control/roles.ts';
import { holdsSecret } from '../control/secrets.ts';
import { ancestry, elementAt, focusedElement } from '../control/tree.ts';
import type { Query } from '../control/wire.ts';
import { ANSWERED, type Listen, type Tell } from './listen.ts';

/** It is only an example, unless the user keeps it. */
const VALUE_CHARS = 20_000;

interface Known {
  element: Element;
  target: Query | null;
  label: string;
  value: string | undefined;
}

const know = (element: Element): Known => ({
  element,
  target: identify(element, false),
  label: kindOfOne(element).name.text,
  value: valueOf(element),
});

const takesTyping = (element: Element | null): element is Element =>
  element !== null && (isTextField(element) || isEditor(element));

function controlAt(hit: Element): Element {
  const near = ancestry(hit).take(10).toArray();
  const labelled = near.find((it) => it instanceof HTMLLabelElement)?.control;
  const control = near.find((it) => ((kind) => kind.takesRef && !kind.isScrollable)(kindOfOne(it)));
  return control && !(control instanceof HTMLLabelElement)
    ? control
    : isToggle(labelled ?? null)
      ? labelled!
      : (control ?? hit);
}

export function watchGestures(listen: Listen, tell: Tell): void {
  let [field, pressed]: (Known | undefined)[] = [];
  let isSubmittingByKey = false;
  const sourceOf = (event: Event): Element => event.composedPath()[0] as Element;
  const known = (element: Element): Known => [field, pressed].find((it) => it?.element === element) ?? know(element);

  function enter(element: Element | null): void {
    if (element !== field?.element) field = takesTyping(element) ? know(element) : undefined;
  }

  /** Some editors fire no `input`, so the value is also looked at after each key. */
  function noteTyping(): void {
    const value = field && valueOf(field.element);
    if (!field?.target || value === field.value) return;
    field.value = value;
    const shown = holdsSecret(field.element) ? null : (value ?? '').slice(0, VALUE_CHARS).toWellFormed();
    tell({ type: { field: field.target, label: field.label, value: shown } });
  }

  const on: Listen = (type, listener) => listen(type, (event) => event.isTrusted && listener(event));

  on('beforeinput', () => enter(focusedElement()));
  on('input', (event) => {
    // A date picker, a slider or the browser's autofill sets a field with no key.
    const source = sourceOf(event);
    if (source !== field?.element && isTextField(source)) field = { ...know(source), value: undefined };
    noteTyping();
  });
  on('keyup', ({ key }) => key !== 'Enter' && noteTyping());

  on('keydown', (event) => {
    const focused = focusedElement();
    enter(focused);
    const chord = (event.ctrlKey ? 'Control+' : '') + (event.metaKey ? 'Meta+' : '') + event.key;
    const isLine = focused instanceof HTMLInputElement && isTextField(focused);
    const movesInList = /^Arrow(Up|Down)$/.test(chord) && focused?.matches('[role=combobox], [aria-autocomplete]');
    isSubmittingByKey = event.key === 'Enter' && field !== undefined && (isLine || chord !== 'Enter');
    if (event.isComposing || !(isSubmittingByKey || movesInList || chord === 'Escape')) return;
    noteTyping();
    tell({ press: { key: chord, target: chord === 'Escape' ? null : (field?.target ?? null) } });
    // What the page now does to the field is not typing.
    field = undefined;
  });

  on('pointerdown', ({ clientX: x, clientY: y, button }) => {
    [field, isSubmittingByKey] = [undefined, false];
    const hit = button === 0 ? elementAt({ x, y }) : null;
    pressed = hit && !hit.matches('html, body') ? know(controlAt(hit)) : undefined;
  });

  on('click', (event) => {
    // A label passes its click on to its field, and Enter in a field clicks the form's button.
    const isPassedOn = event.detail === 0 ? isSubmittingByKey : pressed === undefined;
    const clicked = isPassedOn ? undefined : event.detail === 0 ? know(controlAt(sourceOf(event))) : pressed;
    pressed = undefined;
    if (!clicked?.target || isToggle(clicked.element) || clicked.element.closest('select')) return;
    if (event.detail === 2 && !takesTyping(clicked.element)) tell({ doubleClick: clicked.target });
    else tell({ click: clicked.target });
  });

  on('input', (event) => {
    const source = sourceOf(event);
    const isFile = source.matches('input[type=file i]');
    if (!isFile && !isToggle(source) && !(source instanceof HTMLSelectElement)) return;
    const { target, label } = known(source);
    const value = holdsSecret(source) ? null : (valueOf(source) ?? '');
    if (!target) return;
    if (isFile) tell({ attach: target });
    else if (isToggle(source)) tell({ toggle: { target, label, isOn: source.checked } });
    else if (source.matches('[multiple]')) tell({ type: { field: target, label, value } });
    else tell({ choose: { list: target, label, option: value } });
  });

  listen(ANSWERED, ({ detail }) =>
    tell({ answer: { isAccepted: detail !== 'dismissed', hasText: detail === 'text' } }),
  );
}
