// Reading a form safely. A control named `elements` or `submit` hides the form's own member of
// that name, so these go through the prototype.

export const TOOL_FORM = 'form[toolname]';

export type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

const NOT_PARAMETERS = new Set(['button', 'file', 'image', 'reset', 'submit']);

export const attribute = (form: Element, name: string): string | null =>
  Element.prototype.getAttribute.call(form, name);

export const elementsOf = (form: HTMLFormElement): Element[] => [
  ...Reflect.get(HTMLFormElement.prototype, 'elements', form),
];

export const toolForms = (): HTMLFormElement[] => [...document.querySelectorAll<HTMLFormElement>(TOOL_FORM)];

export const findToolForm = (name: string): HTMLFormElement | undefined =>
  toolForms().find((form) => attribute(form, 'toolname') === name);

/** The controls that an agent may fill, by name. Radio buttons and checkboxes share theirs. */
export function parametersOf(form: HTMLFormElement): Map<string, [Control, ...Control[]]> {
  const groups = new Map<string, [Control, ...Control[]]>();
  for (const control of elementsOf(form).filter(isParameter)) {
    const group = groups.get(control.name);
    if (!group) groups.set(control.name, [control]);
    else if (isToggle(control) && control.type === group[0].type) group.push(control);
  }
  return groups;
}

export const isToggle = (control: Control): control is HTMLInputElement =>
  control.type === 'radio' || control.type === 'checkbox';

function isParameter(element: Element): element is Control {
  if (!element.matches('input, select, textarea') || element.matches(':disabled')) return false;
  const control = element as Control;
  if (control.name === '' || NOT_PARAMETERS.has(control.type)) return false;
  if (control.type === 'hidden') return control.hasAttribute('toolparamdescription');
  return isToggle(control) || !Reflect.get(control, 'readOnly');
}
