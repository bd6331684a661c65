// Runs in the ISOLATED world of every frame. Only the worker can add scripts under any CSP, so it asks that.
import { Wish } from './link/wish.ts';

const listen = (): void => performance.addEventListener(Wish.Made, ask, { once: true });

async function ask(): Promise<void> {
  for (let tries = 3; tries--;) {
    try {
      await chrome.runtime.sendMessage(0);
      break;
    } catch {
      // The worker was stopped meanwhile, or the extension is off.
    }
  }
  listen();
  performance.dispatchEvent(new Event(Wish.Answered));
}

listen();
// A page that is left gets no answer, and may come back.
addEventListener('pagehide', listen);
