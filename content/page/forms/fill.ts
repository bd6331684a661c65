// Fills a form as a user would, so that the page's framework notices.
import { nextTask } from '../builtins.ts';
import { Refusal } from '../call.ts';
import { type Control, isToggle, parametersOf } from './form.ts';
import { misfit } from './misfit.ts';

type Group = [Control, ...Control[]];

/** Changes nothing unless the form has every parameter and every choice. */
export function fill(form: HTMLFormElement, input: Record<string, unknown>): void {
  for (const [, step] of steps(form, input)) step();
}

/** Checks all of the input, but fills only the checkboxes and radio buttons. */
export function clickToggles(form: HTMLFormElement, input: Record<string, unknown>): void {
  const parameters = parametersOf(form);
  const known = Object.fromEntries(Object.entries(input).filter(([name]) => parameters.has(name)));
  for (const [control, step] of steps(form, known)) if (isToggle(control)) step();
}

/**
 * Changes a form, and gives frameworks a task to render that. A control that submits its form when
 * it changes would send it half filled, and then it would be sent again, so until then it cannot.
 */
export async function whileHeldBack(form: HTMLFormElement, change: () => void): Promise<void> {
  const hold = (event: Event): void => {
    if (event.target !== form) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener('submit', hold, true);
  // This fails if a control is named `submit`, and then the page cannot call the method either.
  const shadowed =
    !Object.hasOwn(form, 'submit') && Reflect.defineProperty(form, 'submit', { value() {}, configurable: true });
  try {
    change();
    await nextTask();
  } finally {
    window.removeEventListener('submit', hold, true);
    if (shadowed) Reflect.deleteProperty(form, 'submit');
  }
}

function steps(form: HTMLFormElement, input: Record<string, unknown>): [Control, () => void][] {
  const parameters = parametersOf(form);
  return Object.entries(input).map(([name, value]) => {
    const group = parameters.get(name);
    if (group) return [group[0], plan(group, value)];
    throw refusal(`It has no parameter "${name}". It has: ${[...parameters.keys()].join(', ')}.`);
  });
}

const refusal = (why: string): Refusal => new Refusal('invalidArguments', `The form was not submitted. ${why}`);

function plan(group: Group, value: unknown): () => void {
  const [control] = group;
  if (control instanceof HTMLSelectElement) {
    const wanted = chosen(control.name, [...control.options], value);
    return () => {
      for (const option of control.options) option.selected = wanted.has(option.value);
      announce(control);
    };
  }
  if (!isToggle(control)) {
    const text = String(value ?? '');
    const expected = misfit(control, text);
    if (expected) throw refusal(`"${(control as Control).name}" must be ${expected}.`);
    return () => type(control, text);
  }
  if (control.type === 'checkbox' && group.length === 1) return () => toggle(control, value === true);
  const wanted = chosen(control.name, group, value);
  const changing = control.type === 'radio' ? group.filter((radio) => wanted.has(radio.value)) : group;
  return () => {
    for (const member of changing) toggle(member as HTMLInputElement, wanted.has(member.value));
  };
}

function chosen(name: string, choices: { value: string }[], value: unknown): Set<string> {
  const offered = new Set(choices.map((choice) => choice.value));
  const wanted = new Set([value].flat().map(String));
  const unknown = [...wanted].find((choice) => !offered.has(choice));
  if (unknown === undefined) return wanted;
  throw refusal(`"${name}" has no option "${unknown}". It has: ${[...offered].join(', ')}.`);
}

/** React wraps `value` on the element itself, and ignores an event for a value that it saw set. */
function type(control: Control, text: string): void {
  const { prototype } = control instanceof HTMLTextAreaElement ? HTMLTextAreaElement : HTMLInputElement;
  Reflect.set(prototype, 'value', text, control);
  announce(control);
}

/** A click fires `input` and `change`, and is itself the event that React listens to. */
function toggle(control: HTMLInputElement, checked: boolean): void {
  if (control.checked !== checked) control.click();
}

function announce(control: Control): void {
  control.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  control.dispatchEvent(new Event('change', { bubbles: true }));
}
