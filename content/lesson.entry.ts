// Runs only while the user records a task on this site, and tells the worker what they do.
import { forgetCaches } from './control/memo.ts';
import { onShadowRoot } from './control/tree.ts';
import type { Gesture, LessonState } from './control/wire.ts';
import { watchGestures } from './lesson/gestures.ts';
import type { Listen } from './lesson/listen.ts';
import { startMarking } from './lesson/marking.ts';
import { notePasswords } from './shared/secret-fields.ts';

const RUNNING = Symbol.for('tabmux.lesson');
const RETRY_MS = 200;

const stopped = new AbortController();
/** Until the worker has spoken on the port. */
const waiting: Gesture[] = [];
let port: chrome.runtime.Port | undefined;
let isHeard = false;

const listen: Listen = (type, listener) => {
  const hear = (event: Event): void => {
    try {
      listener(event as never);
    } finally {
      forgetCaches();
    }
  };
  addEventListener(type, hear, { capture: true, signal: stopped.signal });
};

function tell(gesture?: Gesture): void {
  if (gesture) waiting.push(gesture);
  if (isHeard && waiting.length > 0) port?.postMessage(JSON.stringify(waiting.splice(0)));
}

// First, so that a click which marks is not taken for a step.
const setMarking = startMarking(listen, tell);

function stop(): void {
  stopped.abort();
  setMarking(false);
  port?.disconnect();
}

function connect(): void {
  // The id is gone once the extension has been updated or removed.
  if (stopped.signal.aborted || !chrome.runtime?.id) return stop();
  port?.disconnect();
  [port, isHeard] = [chrome.runtime.connect({ name: 'lesson' }), false];
  port.onMessage.addListener((batch: string) => {
    const state = (JSON.parse(batch) as LessonState[]).at(-1);
    if (state === 'over') return stop();
    setMarking(state === 'marking');
    isHeard = true;
    tell();
  });
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    [port, isHeard] = [undefined, false];
    setTimeout(connect, RETRY_MS);
  });
}

const world = globalThis as { [RUNNING]?: () => void };
world[RUNNING]?.();
world[RUNNING] = stop;

notePasswords(document);
onShadowRoot(notePasswords);
watchGestures(listen, tell);
listen('pageshow', ({ persisted }) => persisted && connect());
connect();
