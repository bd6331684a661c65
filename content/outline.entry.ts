// Injected when the user asks for tools for this page. It answers one message and is gone.

import { outline } from './outline.ts';

chrome.runtime.onMessage.addListener(function answer(
  message: unknown,
  _sender,
  respond: (answer: unknown) => void,
): undefined {
  if (message !== 'outline') return;
  chrome.runtime.onMessage.removeListener(answer);
  respond({ url: location.href, text: outline() });
});
