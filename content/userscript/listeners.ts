// A script may be an MCP server on the Tab Transport, which is only a listener for `message`. When
// the script is replaced or removed, that must go, or each call would also run the old version.
import { SERVER_MAY_BE_GONE } from '../page/transport.ts';
import { isCalling } from './owner.ts';

export function endMessageListenersWith(signal: AbortSignal): void {
  const endings: (() => void)[] = [];
  const own = Object.getOwnPropertyDescriptor(window, 'addEventListener');
  const { prototype } = EventTarget;

  function addEventListener(
    this: EventTarget | undefined,
    ...given: [string, EventListener, AddEventListenerOptions?]
  ): void {
    const isScripts = given[0] === 'message' && isCalling();
    if (isScripts && signal.aborted) return;
    if (isScripts) endings.push(() => window.removeEventListener(...given));
    // Firefox's worlds have a global that is not the window.
    const target = this === undefined || this === globalThis ? window : this;
    Reflect.apply(own?.value ?? prototype.addEventListener, target, given);
  }
  Object.defineProperty(window, 'addEventListener', { value: addEventListener, configurable: true, writable: true });

  const handler = Object.getOwnPropertyDescriptor(window, 'onmessage');
  function set(value: unknown): void {
    if (isCalling()) {
      if (signal.aborted) return;
      endings.push(() => window.onmessage === value && handler?.set?.call(window, null));
    }
    handler?.set?.call(window, value);
  }
  if (handler?.set) Reflect.defineProperty(window, 'onmessage', { ...handler, set });

  signal.addEventListener('abort', () => {
    for (const end of endings) end();
    if (endings.length > 0) dispatchEvent(new Event(SERVER_MAY_BE_GONE));
  });
}
