// Which document is in which frame element. Only the browser knows, so each says so itself.
import type { DocumentId } from './wire.ts';

const documents = new WeakMap<object, DocumentId>();

export function introduce(id: DocumentId): void {
  if (parent !== window) parent.postMessage({ tabmuxDocument: id }, '*');
}

export function hearFrames(): void {
  const hear = (event: MessageEvent<{ tabmuxDocument?: unknown } | null>): void => {
    const id = event.data?.tabmuxDocument;
    if (typeof id !== 'string' || !event.source) return;
    documents.set(event.source, id);
    event.stopImmediatePropagation();
  };
  addEventListener('message', hear, true);
}

export const FRAMES = 'iframe, frame, object, embed, fencedframe';

export function documentIn(frame: Element): DocumentId | undefined {
  const { contentWindow } = frame as HTMLIFrameElement;
  return contentWindow ? documents.get(contentWindow) : undefined;
}
