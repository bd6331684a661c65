// The one script of both kinds of worker. It loads the WASM module and hands it each tab's port.
import load, { accept, version } from '../../target/wasm/sdk/index.js';

declare const self: SharedWorkerGlobalScope & ServiceWorkerGlobalScope;

/** A hidden tab's timers run once a minute, so a ServiceWorker must stay up for longer than that. */
const STAY_MS = 70_000;

/** Gives the name of a lock that is released when this worker ends, if the site has Web Locks. */
async function start(): Promise<string | undefined> {
  const script = new URL(self.location.href);
  // A bundler gives the two files unrelated names, so the page may say where the module is.
  const path = script.searchParams.get('wasm') ?? script.pathname.replace(/\.js$/, '.wasm');
  await load({ module_or_path: script.origin + path });
  if (!navigator.locks) return undefined;
  const lock = `tabmux-worker:${crypto.randomUUID()}`;
  return new Promise((held) => void navigator.locks.request(lock, () => new Promise(() => held(lock))));
}

let started: Promise<string | undefined> | undefined;

async function serve(port: MessagePort | undefined): Promise<void> {
  if (!port) return;
  try {
    const lock = await (started ??= start());
    port.postMessage({ type: 'ready', version: version(), lock });
    accept(port);
  } catch (error) {
    started = undefined;
    port.postMessage({ type: 'failed', error: String(error) });
  }
}

self.onconnect = (event: MessageEvent) => void serve(event.ports[0]);
self.onmessage = (event: ExtendableMessageEvent) => {
  event.waitUntil(new Promise((resolve) => setTimeout(resolve, STAY_MS)));
  void serve(event.ports[0]);
};
