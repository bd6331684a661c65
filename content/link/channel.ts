// Carries a link between the page's world and the relay's. The two share a node that is in no
// document, and fire events at it: delivery is synchronous, and the page's listeners see nothing.
// Only strings cross, since Firefox hides one world's objects from the other.
//
// A page script outlives an update of the extension, so these names must not change.
import { CustomEvent } from '../page/builtins.ts';
import type { WorkerLink, LinkEvents, LinkFactory } from './link.ts';
import { Wish } from './wish.ts';

const PAGE_STARTED = 'tabmux:page';
const RELAY_OFFERED = 'tabmux:relay';

type Message = 'request' | 'send' | 'judged' | 'opened' | 'received' | 'closed';

function emit(node: EventTarget, message: Message, detail = ''): void {
  node.dispatchEvent(new CustomEvent(message, { detail }));
}

function on(node: EventTarget, message: Message, handle: (detail: string) => void): void {
  node.addEventListener(message, (event) => {
    const { detail } = event as CustomEvent<unknown>;
    if (typeof detail === 'string') handle(detail);
  });
}

/** The relay's end. Whichever of the two scripts starts second finds the other. */
export function offerToPage(createLink: LinkFactory): void {
  const node = document.createComment('');
  const link = createLink({
    judged: (allowed) => emit(node, 'judged', String(allowed)),
    opened: () => emit(node, 'opened'),
    received: (batch) => emit(node, 'received', batch),
    closed: () => emit(node, 'closed'),
  });
  on(node, 'request', () => link.request());
  on(node, 'send', (batch) => link.send(batch));
  const offer = (): unknown => window.dispatchEvent(new MouseEvent(RELAY_OFFERED, { relatedTarget: node }));
  window.addEventListener(PAGE_STARTED, offer, { once: true });
  offer();
}

/** The page's end. It moves to the newest relay, which is how it survives an update. */
export function linkThroughRelay(events: LinkEvents): WorkerLink {
  const ownDocument = document;
  let current: EventTarget | undefined;
  const link: WorkerLink = {
    request: () => (current ? emit(current, 'request') : performance.dispatchEvent(new Event(Wish.Made))),
    send: (batch) => current && emit(current, 'send', batch),
  };
  window.addEventListener(RELAY_OFFERED, (event) => {
    const node = (event as MouseEvent).relatedTarget;
    if (!node || node === current || document !== ownDocument) return;
    current = node;
    const whileCurrent = (message: Message, handle: (detail: string) => void): void =>
      on(node, message, (detail) => node === current && handle(detail));
    whileCurrent('judged', (allowed) => events.judged(allowed === 'true'));
    whileCurrent('opened', () => events.opened());
    whileCurrent('received', (batch) => events.received(batch));
    whileCurrent('closed', () => events.closed());
    events.closed();
  });
  window.dispatchEvent(new Event(PAGE_STARTED));
  return link;
}
