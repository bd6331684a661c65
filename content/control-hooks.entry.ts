// Injected into the page's own world before an agent first acts there, for what only that world sees.
import { hear, say, WATCH_MS } from './control/hooks/channel.ts';
import { drawFrame, holdFrames } from './control/hooks/frames.ts';
import { standIn } from './control/hooks/stand-in.ts';
import { pendingTimers, runDueTimers, watchTimers } from './control/hooks/timers.ts';
import { wrap } from './control/hooks/wrap.ts';

const INSTALLED = Symbol.for('tabmux-control');

function install(): void {
  let [watchedUntil, standsIn, hasStoodIn] = [0, false, false];
  let accepts: string | null = null;
  const isWatching = (): boolean => Date.now() < watchedUntil;
  const takeAnswer = (): string | null | undefined => {
    if (!standsIn || !isWatching()) return undefined;
    const answer = accepts;
    accepts = null;
    return answer;
  };

  hear('watch', (watch) => {
    if (watch.isNewStep || !isWatching()) {
      pendingTimers.clear();
      ({ accepts } = watch);
    }
    [watchedUntil, standsIn] = [Date.now() + WATCH_MS, watch.standsIn];
    if (standsIn && !hasStoodIn) {
      standIn(takeAnswer);
      holdFrames();
      hasStoodIn = true;
    }
    if (document.hidden) {
      runDueTimers();
      drawFrame();
    }
    say('timers', pendingTimers.size);
  });
  watchTimers(isWatching);

  wrap(window, 'open', (proceed, [, , features]) => {
    const opened = proceed();
    if (!opened && isWatching() && !/noopener|noreferrer/.test(String(features))) say('happening', 'popupBlocked');
    return opened;
  });
  // A file input outside the document opens its chooser with no event that the other world could hear.
  const openChooser = (proceed: () => unknown, _: unknown[], input: HTMLElement): unknown => {
    if (!isWatching() || !(input instanceof HTMLInputElement) || input.type !== 'file') return proceed();
    const isLoose = !input.parentNode;
    if (isLoose) document.documentElement.append(input);
    input.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, composed: true }));
    return isLoose ? input.remove() : undefined;
  };
  wrap(HTMLElement.prototype, 'click', openChooser);
  wrap(HTMLInputElement.prototype, 'showPicker', openChooser);
}

if (!Object.hasOwn(window, INSTALLED)) {
  Reflect.defineProperty(window, INSTALLED, { value: true });
  install();
}
