// Runs only on sites where the user has turned recording on, and hands their events to the worker.
import { randomId } from './shared/random-id.ts';
import { type Tracker, track } from './shared/tracker.ts';

const BATCH_SIZE = 500;
const MAX_WAITING = 10_000;
const RETRY_MS = 1000;
/** `crates/web/browser/src/recording.rs` reads what is stored under it. */
const UNSENT = 'unsent-events:1:';
const RUNNING = Symbol.for('tabmux.recorder');

const writer = randomId();
let serial = 0;
/** Kept until the worker asks for the next batch. Sending one twice stores it once. */
const waiting: object[] = [];
let port: chrome.runtime.Port | undefined;
/** How many of `waiting` the worker has; `undefined` until it has spoken on this port. */
let inFlight: number | undefined;
let tracker: Tracker | undefined;
const stopped = new AbortController();

function stop(): void {
  stopped.abort();
  tracker?.stop();
  port?.disconnect();
}

function connect(): void {
  if (port || stopped.signal.aborted) return;
  // The id is gone once the extension has been updated or removed.
  if (!chrome.runtime?.id) return stop();
  port = chrome.runtime.connect({ name: 'recorder' });
  port.onMessage.addListener((batch: string) => {
    if ((JSON.parse(batch) as string[]).includes('stop')) return stop();
    waiting.splice(0, inFlight ?? 0);
    inFlight = 0;
    send();
  });
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    port = inFlight = undefined;
    if (waiting.length > 0) setTimeout(connect, RETRY_MS);
  });
}

function send(): void {
  connect();
  if (inFlight !== 0 || waiting.length === 0 || stopped.signal.aborted) return;
  const batch = waiting.slice(0, BATCH_SIZE);
  inFlight = batch.length;
  port?.postMessage(JSON.stringify(batch));
}

function leave(): void {
  tracker?.flush();
  // A worker that is still waking would never get these. The browser does the writing.
  if (waiting.length > 0 && chrome.runtime?.id) {
    void chrome.storage.local.set({
      [`${UNSENT}${writer}-${serial} ${location.origin}`]: JSON.stringify(waiting.splice(0)),
    });
  }
  port?.disconnect();
  port = inFlight = undefined;
}

const world = globalThis as { [RUNNING]?: () => void };
world[RUNNING]?.();
world[RUNNING] = stop;

// A worker that sleeps gets a head start on a click that may leave the page.
addEventListener('pointerdown', connect, { capture: true, signal: stopped.signal });
addEventListener('pagehide', leave, { signal: stopped.signal });
tracker = track((event) => {
  if (waiting.length < MAX_WAITING) waiting.push({ writer, serial: serial++, event });
  send();
});
