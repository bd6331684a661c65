// Where the page is.

/** Without the query, which often holds typed text or a token. A hash counts if it is a route. */
export function currentPath(): string {
  return location.pathname + (/^#!?\/[^?]*/.exec(location.hash)?.[0] ?? '');
}

export function onNewAddressOrTitle(changed: () => void, signal: AbortSignal): void {
  const describe = (): string => `${currentPath()} ${document.title}`;
  let last = describe();
  const check = (): void => {
    if (last !== (last = describe())) changed();
  };
  addEventListener('popstate', check, { signal });
  (window as { navigation?: EventTarget }).navigation?.addEventListener('currententrychange', check, { signal });
  const titles = new MutationObserver(check);
  titles.observe(document.head ?? document, { subtree: true, childList: true, characterData: true });
  signal.addEventListener('abort', () => titles.disconnect());
}
