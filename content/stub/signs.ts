// The ways to offer tools that touch none of Tabmux's properties, and the errors that may say why there are none.
import { Wish } from '../link/wish.ts';
import { look } from './contexts.ts';
import { release } from './front.ts';
import { calls, document, events, performance, wish } from './hook.ts';

const holdsForm = (node: Node & Partial<Pick<Element, 'matches' | 'querySelector'>>): unknown =>
  node.matches?.('[toolname]') || node.querySelector?.('[toolname]');

const observer = new MutationObserver(
  (records) => records.some((record) => record.attributeName || [...record.addedNodes].some(holdsForm)) && wish(),
);

const check = (): void => {
  look();
  // Nothing is observed while the document is parsed.
  if (document.readyState == 'loading') return;
  if (calls[0] || holdsForm(document)) wish();
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ['toolname'] });
};

const isOfCode = ({ target }: Event): boolean => target == window || (target as Element).localName == 'script';
const keep = (event: Event): unknown => isOfCode(event) && !events[9] && events.push(event);

const on = <Kind extends Event>(type: string, hear: (event: Kind) => unknown, target: EventTarget = window): void =>
  target.addEventListener(type, hear as EventListener, true);

export const watchForSigns = (): void => {
  on<MessageEvent>(
    'message',
    (event) => event.source == window && event.data?.payload === 'mcp-server-ready' && events.push(event) && wish(),
  );
  on('error', keep);
  on('unhandledrejection', keep);
  on('readystatechange', check);
  on('pageshow', check);
  on('load', (event) => isOfCode(event) && look(), document);
  on(Wish.Answered, release, performance);
  check();
};
