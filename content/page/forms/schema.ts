// A form's input schema, from its controls.
import { type Control, parametersOf } from './form.ts';

type Schema = Record<string, unknown>;

const TIME = '([01]\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d{1,3})?)?';
const PATTERNS: Record<string, string> = {
  time: `^${TIME}$`,
  'datetime-local': `^\\d{4}-\\d\\d-\\d\\dT${TIME}$`,
  month: '^\\d{4}-(0[1-9]|1[0-2])$',
  week: '^\\d{4}-W(0[1-9]|[1-4]\\d|5[0-3])$',
  color: '^#[0-9a-fA-F]{6}$',
};

export function schemaOf(form: HTMLFormElement): Schema {
  const groups = [...parametersOf(form)];
  const property = (group: [Control, ...Control[]]): Schema => ({
    ...valueSchema(group),
    description: descriptionOf(group),
  });
  return {
    type: 'object',
    properties: Object.fromEntries(groups.map(([name, group]) => [name, property(group)])),
    required: groups.filter(([, group]) => group.some((control) => control.required)).map(([name]) => name),
  };
}

function valueSchema(group: [Control, ...Control[]]): Schema {
  const [control] = group;
  if (control instanceof HTMLSelectElement) {
    const options = [...control.options].filter((option) => !option.matches(':disabled'));
    const choice = oneOf(options.map(({ value, label }) => [value, label]));
    return control.multiple ? several(choice) : choice;
  }
  const toggles = (): Schema => oneOf(group.map((toggle) => [toggle.value, labelOf(toggle)]));
  switch (control.type) {
    case 'radio':
      return toggles();
    case 'checkbox':
      return group.length === 1 ? { type: 'boolean' } : several(toggles());
    case 'number':
    case 'range':
      return numberSchema(control as HTMLInputElement);
    case 'date':
      return { type: 'string', format: 'date' };
    default:
      return { type: 'string', pattern: PATTERNS[control.type] ?? (control.getAttribute('pattern') || undefined) };
  }
}

function oneOf(choices: [value: string, title: string | undefined][]): Schema {
  if (choices.length === 0) return { type: 'string' };
  return {
    type: 'string',
    anyOf: choices.map(([value, title]) => ({ type: 'string', const: value, title: title || undefined })),
    enum: [...new Set(choices.map(([value]) => value))],
  };
}

const several = (items: Schema): Schema => ({ type: 'array', items, uniqueItems: true });

function numberSchema({ type, min, max, step, defaultValue }: HTMLInputElement): Schema {
  const read = (text: string): number | undefined =>
    text !== '' && Number.isFinite(Number(text)) ? Number(text) : undefined;
  const minimum = read(min) ?? (type === 'range' ? 0 : undefined);
  const maximum = read(max) ?? (type === 'range' ? 100 : undefined);
  const stride = Math.max(read(step) ?? 0, 0) || 1;
  // HTML counts steps from `min` or else the `value` attribute, and JSON Schema from zero.
  const aligned = step.toLowerCase() !== 'any' && Number.isInteger((read(min) ?? read(defaultValue) ?? 0) / stride);
  return { type: 'number', minimum, maximum, multipleOf: aligned ? stride : undefined };
}

function descriptionOf(group: [Control, ...Control[]]): string | undefined {
  const [control] = group;
  const stated = group.map((member) => member.getAttribute('toolparamdescription')).find(Boolean);
  // In a group, each label names one choice.
  const fieldset = group.length > 1 ? control.closest('fieldset') : null;
  const label = group.length > 1 ? fieldset?.getAttribute('toolparamdescription') : labelOf(control);
  return stated || label || control.getAttribute('aria-description') || undefined;
}

function labelOf(control: Control): string {
  return Array.from(control.labels ?? [], textOutsideControls)
    .join(' ')
    .replace(/\s+/g, ' ')
    .trim();
}

function textOutsideControls(node: Node): string {
  if (node instanceof Text) return node.data;
  if (node instanceof Element && node.matches('select, textarea, button, output')) return '';
  return Array.from(node.childNodes, textOutsideControls).join('');
}
