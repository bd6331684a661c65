// The browser wakes a worker only for listeners attached in its first turn, and WASM loads later.
// So this attaches them, and holds their events until Rust is ready.
import load, { complete_frame as completeFrame, on_event as onEvent, start } from '#wasm/background';
import './syntax.ts';

declare const browser: { sidebarAction: { open(): Promise<void> } };

type BrowserEvent = { addListener(listener: (argument?: unknown) => void): void };

// Rust's futures run by this, twice a call, and the browser's own goes through its C++ bindings.
globalThis.queueMicrotask = (task) => void Promise.resolve().then(task);

const ready: Promise<void> = load({ module_or_path: chrome.runtime.getURL('background.wasm') }).then(start);

const listening = new Set<string>();

function listen(): void {
  const events: Record<string, BrowserEvent | undefined> = {
    connect: chrome.runtime.onConnect,
    userScriptConnect: chrome.runtime.onUserScriptConnect,
    installed: chrome.runtime.onInstalled,
    startup: chrome.runtime.onStartup,
    alarm: chrome.alarms.onAlarm,
    action: chrome.action.onClicked,
    permissionsAdded: chrome.permissions.onAdded,
  };
  for (const [name, event] of Object.entries(events)) {
    if (!event || listening.has(name)) continue;
    listening.add(name);
    event.addListener((argument) => void ready.then(() => onEvent(name, argument)));
  }
}

listen();
// In Firefox, an optional permission brings its events with it.
chrome.permissions.onAdded.addListener(listen);

// From `relay-stub.js`. Page control's messages are text, and have a listener of their own.
chrome.runtime.onMessage.addListener((message, sender, respond) => {
  if (message === 0) void ready.then(() => completeFrame(sender)).then(respond);
  return message === 0;
});

// The panel opens only within the click's own turn.
chrome.action.onClicked.addListener(({ windowId }) => {
  const { sidePanel } = chrome;
  void (sidePanel ? sidePanel.open({ windowId }) : browser.sidebarAction.open());
});
