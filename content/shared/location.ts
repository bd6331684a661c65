// Where the page is.

/** Without the query, which often holds typed text or a token. A hash counts if it is a route. */
export function currentPath(): string {
  return location.pathname + (/^#!?\/[^?]*/.exec(location.hash)?.[0] ?? '');
}

/** Without the Navigation API, this misses a `pushState`. */
export function onHistoryChange(listener: () => void, signal: AbortSignal): void {
  const options = { capture: true, passive: true, signal };
  addEventListener('popstate', listener, options);
  (window as { navigation?: EventTarget }).navigation?.addEventListener('currententrychange', listener, options);
}

export function onNewAddressOrTitle(changed: () => void, signal: AbortSignal): void {
  const describe = (): string => `${currentPath()} ${document.title}`;
  let last = describe();
  const check = (): void => {
    if (last !== (last = describe())) changed();
  };
  onHistoryChange(check, signal);
  const titles = new MutationObserver(check);
  titles.observe(document.head ?? document, { subtree: true, childList: true, characterData: true });
  signal.addEventListener('abort', () => titles.disconnect());
}
