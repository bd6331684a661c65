// A control silently empties, rounds or joins a value that it cannot hold.
import type { Control } from './form.ts';

const SPELLINGS: Record<string, string> = {
  date: 'a real date, written YYYY-MM-DD',
  time: 'a time, written HH:MM or HH:MM:SS',
  'datetime-local': 'a real date and time with no zone, written YYYY-MM-DDTHH:MM',
  month: 'a month, written YYYY-MM',
  week: 'a real week, written YYYY-Www',
  number: 'a number',
};

/** What the text would have to be, if the control cannot hold it. */
export function misfit(control: Control, text: string): string | undefined {
  if (!(control instanceof HTMLInputElement) || control.type === 'hidden') return undefined;
  const probe = document.createElement('input');
  // A range counts its steps from its first value if it has no minimum.
  for (const name of ['type', 'min', 'max', 'step', 'value']) {
    if (control.hasAttribute(name)) probe.setAttribute(name, control.getAttribute(name) ?? '');
  }
  probe.value = text;
  const { type, min, max, step, value } = probe;
  if (type === 'range') {
    const range = `a number from ${min || 0} to ${max || 100} in steps of ${step || 1}`;
    return text !== '' && Number(value) === Number(text) ? undefined : range;
  }
  if (type === 'color') return value === text.toLowerCase() ? undefined : 'a colour, written #rrggbb';
  if (type in SPELLINGS) return value === '' && text !== '' ? SPELLINGS[type] : undefined;
  return /[\r\n]/.test(text.trim()) ? 'one line' : undefined;
}
