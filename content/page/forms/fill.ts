// Fills a form as a user would, so that the page's framework notices.
import { Refusal } from '../call.ts';
import { type Control, isToggle, parametersOf } from './form.ts';

type Group = [Control, ...Control[]];

/** Changes nothing unless the form has every parameter and every choice. */
export function fill(form: HTMLFormElement, input: Record<string, unknown>): void {
  const parameters = parametersOf(form);
  const steps = Object.entries(input).map(([name, value]) => {
    const group = parameters.get(name);
    if (group) return plan(group, value);
    throw new Refusal(
      'invalidArguments',
      `The form has no parameter "${name}". It has: ${[...parameters.keys()].join(', ')}.`,
    );
  });
  for (const step of steps) step();
}

/** Fills only the checkboxes and radio buttons. */
export function clickToggles(form: HTMLFormElement, input: Record<string, unknown>): void {
  const parameters = parametersOf(form);
  const isForToggle = ([name]: [string, unknown]): boolean => parameters.get(name)?.every(isToggle) === true;
  fill(form, Object.fromEntries(Object.entries(input).filter(isForToggle)));
}

function plan(group: Group, value: unknown): () => void {
  const [control] = group;
  if (control instanceof HTMLSelectElement) {
    const wanted = chosen(control.name, [...control.options], value);
    return () => {
      for (const option of control.options) option.selected = wanted.has(option.value);
      announce(control);
    };
  }
  if (!isToggle(control)) return () => type(control, String(value ?? ''));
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
  throw new Refusal('invalidArguments', `"${name}" has no option "${unknown}". It has: ${[...offered].join(', ')}.`);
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
