// Whether the page is still at work, and what it has done since the worker last asked.
import { hear, say, WATCH_MS } from './hooks/channel.ts';
import { isAnimating, skipAnimations } from './motion.ts';
import { roots } from './tree.ts';
import type { Happening, Pulse, Watch } from './wire.ts';

const MOST_HAPPENINGS = 600;
/** By then the browser knows of a navigation that the page has begun. */
const LEAVING_MS = 250;
/** A covered window may draw no frames, though its page counts as visible. */
const FRAME_MS = 1_000;

interface Departure extends Event {
  destination: { url: string; sameDocument: boolean };
  downloadRequest: string | null;
}

let happenings: Happening[] = [];
let [changes, timers, watchedUntil, leavingUntil] = [0, 0, 0, 0];
let [isObserving, followsStep, drawingUntil] = [false, false, 0];

export const isWatching = (): boolean => Date.now() < watchedUntil;

const observer = new MutationObserver(() => {
  changes++;
  if (isWatching()) return;
  observer.disconnect();
  isObserving = false;
});

function observe(root: Document | ShadowRoot): void {
  if (root.isConnected)
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  else roots.delete(root);
}

export function watchChanges(root: ShadowRoot): void {
  roots.add(root);
  if (isObserving) observe(root);
}

export function report(happening: Happening): void {
  // The answer to a dialog often makes the page leave before the next pulse.
  if (typeof happening === 'object' && 'dialog' in happening) {
    void chrome.runtime.sendMessage(JSON.stringify(happening)).catch(() => {});
  } else if (happenings.push(happening) > MOST_HAPPENINGS) happenings.shift();
}

export function watchPage(): void {
  hear('happening', report);
  hear('timers', (count) => (timers = count));
  (window as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    const { destination, downloadRequest } = event as Departure;
    if (!isWatching()) return;
    if (downloadRequest !== null) report({ saving: { url: destination.url, name: downloadRequest || null } });
    else if (!destination.sameDocument) leavingUntil = Date.now() + LEAVING_MS;
  });
}

export function pulse(watch: Watch): Pulse {
  watchedUntil = Date.now() + WATCH_MS;
  if (!isObserving) roots.forEach(observe);
  isObserving = true;
  say('watch', watch);
  if (document.hidden) roots.forEach(skipAnimations);
  // A page hears of scrolling, and does much of its drawing, only with its next frame.
  if (followsStep && !document.hidden) {
    drawingUntil = Date.now() + FRAME_MS;
    requestAnimationFrame(() => (drawingUntil = 0));
  }
  followsStep = watch.isNewStep;
  const isBusy = timers > 0 || Date.now() < Math.max(leavingUntil, drawingUntil) || isAnimating();
  const taken = happenings;
  happenings = [];
  return { changes, isLoaded: document.readyState === 'complete', isBusy, happenings: taken };
}
