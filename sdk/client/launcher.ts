// Finds the worker's script and starts it, or says why that failed.
import { type Greeting, messageOf } from './messages.js';
import type { Attempt, InitOptions, WorkerKind } from './types.js';

/** The build fills this in. */
declare const VERSION: string;

const LABELS = { shared: 'SharedWorker', service: 'ServiceWorker' };
/** No page lives under this scope, so the ServiceWorker controls none and displaces no other. */
const SCOPE = './tabmux-worker-scope/';

interface Door {
  port: MessagePort;
  /** Only events, not messages on a port, keep a ServiceWorker running. */
  keepAlive?: () => void;
}

export interface StartedWorker extends Door {
  kind: WorkerKind;
  /** Released when the worker ends. */
  lock?: string;
}

/** Written out in full, since that is the form that bundlers recognise and copy. */
function besideModule(): URL {
  const script = new URL('./tabmux-worker.js', import.meta.url);
  const wasm = new URL('./tabmux-worker.wasm', import.meta.url);
  if (wasm.pathname !== script.pathname.replace(/\.js$/, '.wasm')) script.searchParams.set('wasm', wasm.pathname);
  return script;
}

function candidates(configured: string | undefined): Set<string> {
  // A bundle that is no module has no `import.meta.url`.
  const places = [configured, import.meta.url && besideModule(), '/tabmux-worker.js'];
  return new Set(places.flatMap((place) => (place ? new URL(place, location.href).href : [])));
}

async function openShared(url: string, fail: (error: Error) => void): Promise<Door> {
  const worker = new SharedWorker(url, { name: `tabmux ${VERSION}` });
  worker.onerror = () => fail(new Error('the script did not load'));
  return { port: worker.port };
}

async function openService(url: string): Promise<Door> {
  const registration = await navigator.serviceWorker.register(url, { scope: new URL(SCOPE, url).href });
  // A newer one that waits is reachable too, but the other tabs are on the active one.
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  if (!worker) throw new Error('it was not installed');
  while (worker.state !== 'activated') {
    if (worker.state === 'redundant') throw new Error('it was not installed');
    await new Promise((changed) => worker.addEventListener('statechange', changed, { once: true }));
  }
  const { port1, port2 } = new MessageChannel();
  worker.postMessage('port', [port2]);
  return { port: port1, keepAlive: () => worker.postMessage('stay') };
}

/** With no page in its scope, the browser may go on running the script of an earlier release. */
async function unregister(url: string): Promise<boolean> {
  const scope = new URL(SCOPE, url).href;
  const registration = await navigator.serviceWorker.getRegistration(scope);
  return registration?.scope === scope && registration.unregister();
}

function unavailable(kind: WorkerKind): string | undefined {
  if (location.protocol === 'file:') return 'a page opened from file:// cannot start workers; serve it over http(s)';
  if (kind === 'shared' ? globalThis.SharedWorker : navigator.serviceWorker) return undefined;
  return kind === 'service' && !isSecureContext ? 'it needs https or localhost' : 'this browser does not have it';
}

/** The worker ran, and said itself what is wrong. */
class WorkerFault extends Error {}

function start(kind: WorkerKind, url: string, timeoutMs: number): Promise<StartedWorker> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`it did not start in ${timeoutMs} ms`)), timeoutMs);
    const greet = (door: Door): void => {
      door.port.onmessage = ({ data }: MessageEvent<Greeting>) => {
        clearTimeout(timer);
        if (data.type !== 'ready') {
          const advice = "Its .wasm file must be beside it, and its CSP must allow 'wasm-unsafe-eval'";
          reject(new WorkerFault(`${data.error}. ${advice}`));
        } else if (data.version === VERSION) resolve({ ...door, kind, lock: data.lock });
        else reject(new WorkerFault(`it is of version ${data.version}, and the client of ${VERSION}`));
      };
    };
    (kind === 'shared' ? openShared(url, reject) : openService(url)).then(greet, reject);
  });
}

/** Browsers give no reason for a script that did not load, so this asks the server. */
async function lookAt(url: string, timeoutMs: number): Promise<string | undefined> {
  if (new URL(url).origin !== location.origin) return "a worker's script must be on the page's own origin";
  const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) }).catch(() => undefined);
  if (!response) return undefined;
  if (!response.ok) return `the server answered HTTP ${response.status}`;
  const type = response.headers.get('content-type') ?? 'no type';
  return type.includes('javascript') ? undefined : `the server sent ${type} instead of JavaScript`;
}

async function attempt(
  kind: WorkerKind,
  url: string,
  timeoutMs: number,
  isRetry = false,
): Promise<StartedWorker | string> {
  let blocked: string | undefined;
  const onViolation = ({ effectiveDirective, disposition }: SecurityPolicyViolationEvent): void => {
    if (disposition === 'enforce' && /^(worker-src|require-trusted-types)/.test(effectiveDirective)) {
      blocked = `the page's Content Security Policy blocks it (${effectiveDirective})`;
    }
  };
  document.addEventListener('securitypolicyviolation', onViolation);
  try {
    return await start(kind, url, timeoutMs);
  } catch (error) {
    if (error instanceof WorkerFault) {
      const wasKept = kind === 'service' && !isRetry && (await unregister(url));
      return wasKept ? await attempt(kind, url, timeoutMs, true) : error.message;
    }
    const served = await lookAt(url, timeoutMs);
    // The violation's event is a task of its own.
    await new Promise((resolve) => setTimeout(resolve));
    return blocked ?? served ?? messageOf(error);
  } finally {
    document.removeEventListener('securitypolicyviolation', onViolation);
  }
}

export async function launch(
  options: InitOptions,
  timeoutMs: number,
  report: (attempt: Attempt) => void,
): Promise<StartedWorker> {
  const causes: string[] = [];
  for (const kind of options.worker ? [options.worker] : (['shared', 'service'] as const)) {
    const lack = unavailable(kind);
    if (lack) causes.push(`${LABELS[kind]}: ${lack}.`);
    for (const url of lack ? [] : candidates(options.workerUrl)) {
      const outcome = await attempt(kind, url, timeoutMs);
      const failed = typeof outcome === 'string';
      report({ kind, url, ...(failed && { error: outcome }) });
      if (!failed) return outcome;
      causes.push(`${LABELS[kind]} at ${url}: ${outcome}.`);
    }
  }
  throw new Error(['No worker could be started.', ...causes].join('\n'));
}
