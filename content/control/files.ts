// Gives a page files, with no chooser of the system's.
import { isWatching, report } from './pulse.ts';
import { unfit } from './refusal.ts';
import { elementAt, queryAll } from './tree.ts';
import type { Upload } from './wire.ts';

/** So that a step which failed leaves nothing for the user's own next click. */
const OFFER_MS = 8_000;

let onOffer: { transfer: DataTransfer; until: number; trouble?: string } | undefined;

const isFileInput = (target: unknown): target is HTMLInputElement =>
  target instanceof HTMLInputElement && target.type === 'file';

function fill(input: HTMLInputElement, { files }: DataTransfer): void {
  input.files = files;
  input.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  input.dispatchEvent(new Event('change', { bubbles: true }));
}

const misfit = (input: HTMLInputElement, { files }: DataTransfer): string | undefined =>
  files.length > 1 && !input.multiple ? 'It takes only one file.' : undefined;

export function offer(element: Element, uploads: Upload[]): boolean {
  // Firefox hides from a page the files that an extension has put into a drag.
  const transfer = new ((window as { wrappedJSObject?: typeof window }).wrappedJSObject ?? window).DataTransfer();
  for (const { name, mediaType, base64 } of uploads) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    transfer.items.add(new File([bytes], name, { type: mediaType }));
  }
  const inputs = [element, (element as HTMLLabelElement).control, ...queryAll('input', element)].filter(isFileInput);
  if (new Set(inputs).size !== 1) {
    onOffer = { transfer, until: Date.now() + OFFER_MS };
    return false;
  }
  const trouble = inputs[0]!.disabled ? 'It is disabled.' : misfit(inputs[0]!, transfer);
  if (trouble) throw unfit(trouble);
  fill(inputs[0]!, transfer);
  return true;
}

export function watchChoosers(root: Window | ShadowRoot): void {
  const intercept = (event: Event): void => {
    const [input] = event.composedPath();
    if (!isFileInput(input) || event.defaultPrevented || !isWatching()) return;
    event.preventDefault();
    if (!onOffer || Date.now() > onOffer.until) return report('fileChooser');
    const { transfer } = onOffer;
    onOffer.trouble = misfit(input, transfer);
    if (onOffer.trouble) return;
    onOffer = undefined;
    // The script that opened the chooser may not have begun to listen yet.
    queueMicrotask(() => fill(input, transfer));
  };
  root.addEventListener('click', intercept, true);
}

export function drop(zone: () => Element): boolean {
  if (!onOffer) return true;
  const { transfer: dataTransfer, trouble } = onOffer;
  onOffer = undefined;
  if (trouble) throw unfit(trouble);
  const { x, y, width, height } = zone().getBoundingClientRect();
  const point = { x: x + width / 2, y: y + height / 2 };
  const hit = elementAt(point);
  const target = hit && zone().contains(hit) ? hit : zone();
  const init = { bubbles: true, cancelable: true, composed: true, clientX: point.x, clientY: point.y, dataTransfer };
  const taken = ['dragenter', 'dragover', 'drop'].map((type) => !target.dispatchEvent(new DragEvent(type, init)));
  return taken.includes(true);
}
