// The keyboard as DOM events, with the commonest of the browser's own reactions to a key.
import { isTextField, takeFocus } from './fields.ts';
import { click } from './pointer.ts';
import { isProxy } from './roles.ts';
import { focusedElement, isDrawn, queryAll } from './tree.ts';
import type { Key } from './wire.ts';

const TABBABLE =
  ':is(input, textarea, select, button, a[href], summary, [tabindex], [contenteditable]):not(:disabled, [tabindex^="-"])';
const EVERYWHERE = { bubbles: true, cancelable: true, composed: true };
/** Firefox announces an extension's edit by itself. */
const ANNOUNCES_EDITS = !chrome.dom;

const target = (): Element => focusedElement() ?? document.documentElement;
const takesText = (element: Element): boolean => isTextField(element) || (element as HTMLElement).isContentEditable;

function edit(command: string, inputType: string, data: string | null = null): void {
  if (ANNOUNCES_EDITS || target().dispatchEvent(new InputEvent('beforeinput', { ...EVERYWHERE, inputType, data }))) {
    document.execCommand(command, false, data ?? undefined);
  }
}

export function insertText(text: string): void {
  if (isTextField(target())) return edit('insertText', 'insertText', text);
  // In an editor, Firefox would take a line break for a space.
  for (const [index, line] of takesText(target()) ? text.split('\n').entries() : []) {
    if (index > 0) edit('insertParagraph', 'insertParagraph');
    if (line) edit('insertText', 'insertText', line);
  }
}

export function compose(data: string): boolean {
  const field = target();
  if (!isProxy(field)) return false;
  field.dispatchEvent(new CompositionEvent('compositionstart', EVERYWHERE));
  edit('insertText', 'insertCompositionText', data);
  field.dispatchEvent(new CompositionEvent('compositionend', { ...EVERYWHERE, data }));
  return true;
}

function pressEnter(element: Element): void {
  if (element instanceof HTMLInputElement && isTextField(element)) {
    element.dispatchEvent(new Event('change', { bubbles: true }));
    const submitter = [...(element.form?.elements ?? [])].find((it) => (it as HTMLButtonElement).type === 'submit');
    if (submitter) click(submitter, EVERYWHERE);
    else if (element.form) HTMLFormElement.prototype.requestSubmit.call(element.form);
  } else if (element instanceof HTMLTextAreaElement) edit('insertLineBreak', 'insertLineBreak');
  else if (takesText(element)) edit('insertParagraph', 'insertParagraph');
  else if (element.matches('a[href], button, summary, input')) click(element, EVERYWHERE);
}

function react(element: Element, { key, code, text, shift, control, meta }: Key): void {
  if (code === 'KeyA' && (control || meta)) document.execCommand('selectAll');
  else if (key === 'Enter' && text) pressEnter(element);
  else if (key === 'Backspace' && takesText(element)) edit('delete', 'deleteContentBackward');
  else if (key === 'Delete' && takesText(element)) edit('forwardDelete', 'deleteContentForward');
  else if (key === 'Escape') queryAll('dialog:modal').forEach((it) => (it as HTMLDialogElement).requestClose());
  else if (key === 'Tab') {
    const stops = queryAll(TABBABLE).filter(isDrawn) as HTMLElement[];
    const next = stops.at((stops.indexOf(element as HTMLElement) + (shift ? -1 : 1)) % stops.length);
    if (next) takeFocus(next);
  } else if (text && takesText(element)) insertText(text);
  else if (text === ' ' && element.matches('button, summary, input')) click(element, EVERYWHERE);
}

export function pressKey(pressed: Key): void {
  const { key, code, keyCode, text, alt: altKey, control: ctrlKey, meta: metaKey, shift: shiftKey } = pressed;
  const fire = (type: string, more = {}): boolean =>
    target().dispatchEvent(
      new KeyboardEvent(type, {
        ...EVERYWHERE,
        key,
        code,
        keyCode,
        which: keyCode,
        altKey,
        ctrlKey,
        metaKey,
        shiftKey,
        ...more,
      }),
    );
  const charCode = text.charCodeAt(0);
  if (fire('keydown') && (!text || fire('keypress', { charCode, keyCode: charCode, which: charCode })))
    react(target(), pressed);
  fire('keyup');
}
