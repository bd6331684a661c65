// The page's side of the SDK. It holds all that a restarted worker must be told again.
import { currentPath, onNewAddressOrTitle } from '../../content/shared/location.js';
import { randomId } from '../../content/shared/random-id.js';
import { watchPasswords } from '../../content/shared/secret-fields.js';
import { type Tracker, track } from '../../content/shared/tracker.js';
import { Account, NOTE_KEY } from './account.js';
import { EventQueue } from './event-queue.js';
import { launch } from './launcher.js';
import { keep, kept } from './local.js';
import { McpConnection } from './mcp.js';
import { type Credential, type FromWorker, type ToWorker, messageOf } from './messages.js';
import { PageTools } from './page-tools.js';
import { Session, WorkerStopped } from './session.js';
import type * as Api from './types.js';

const HEARTBEAT_MS = 10_000;
/** A page that gave none would otherwise prune the events to the default. */
const RETENTION_KEY = 'tabmux-retention:1';
const LOG_LINES = 200;
const DISCONNECTED: Api.ConnectionStatus = { state: 'disconnected', connected: false, error: null };

class Closed extends Error {
  constructor() {
    super('The client was closed.');
  }
}

/** Dispatches `statuschange` and `log`, each a `CustomEvent` with the news as its `detail`. */
export class WorkerClient extends EventTarget {
  /** Starts the page's one `workerClient`. */
  static init(options?: Api.InitOptions): Promise<WorkerClient> {
    return workerClient.init(options);
  }

  /** Names this page in `list_browser_tabs`. */
  readonly tabId: string = randomId().toString(36);
  readonly diagnostics: Api.Diagnostics = { attempts: [], log: [] };
  readonly #account = new Account();
  readonly #tools = new PageTools({
    ask: (message) => this.#ask(message),
    owner: () => this.#account.toolOwner,
    warn: (error) => this.#fault(error),
  });
  readonly #events = new EventQueue();
  readonly #connections = new Set<McpConnection>();
  #options?: Api.InitOptions;
  #running?: AbortController;
  #latestInit?: Promise<this>;
  #attaching?: Promise<Session>;
  #session?: Session;
  #status = DISCONNECTED;
  #focusedAt = 0;
  #tracker?: Tracker;

  get initialized(): boolean {
    return this.#running !== undefined;
  }

  /** The kind of worker in use, if there is one now. */
  get workerKind(): Api.WorkerKind | undefined {
    return this.#session?.kind;
  }

  /** Resolves once the worker runs. Until `close()`, a further call only takes its `token`. */
  async init(options: Api.InitOptions = {}): Promise<this> {
    if (options.backendWsUrl !== undefined && !/^wss?:\/\//i.test(options.backendWsUrl)) {
      throw new Error(`backendWsUrl must start with ws:// or wss://, not "${options.backendWsUrl}".`);
    }
    // A copy, which stands for this one time from init() to close().
    const started = (this.#options ??= { ...options });
    this.#focusedAt ||= document.hidden ? 0 : Date.now();
    watchPasswords(document);
    const steps = Promise.all([
      this.#current(),
      options.token === undefined || this.setAuthToken(options.token, options),
    ]);
    if (started.modelContext !== false) this.#tools.serveContext();
    const finish = async (): Promise<this> => {
      try {
        await steps;
        this.#requireOpen(started);
      } catch (error) {
        // React's StrictMode closes a client and starts it again, in one go.
        if (this.#options && this.#options !== started && this.#latestInit) return this.#latestInit;
        if (!this.#running) this.close();
        throw error;
      }
      this.#running ??= this.#followPage();
      return this;
    };
    return (this.#latestInit = finish());
  }

  /** Leaves the worker, with this page's tools, tracker and MCP connections. */
  close(): void {
    this.stopTracking();
    this.#tools.clear();
    this.#connections.clear();
    this.#running?.abort();
    this.#options = this.#running = undefined;
    this.#detach();
    this.#events.fail(new Closed());
  }

  /** For all of that user's tabs, and in memory only. `null` signs out. A token that is no JWT needs `user`. */
  async setAuthToken(token: string | null, { user }: { user?: string } = {}): Promise<void> {
    this.#changeUser(() => this.#account.setToken(token, user));
    await this.#tellUser();
    const withheld = this.#tools.withheldFrom(this.#account.owner);
    if (withheld.length > 0) this.#warn(`Register these tools again for the new user: ${withheld.join(', ')}`);
  }

  getConnectionStatus(): Api.ConnectionStatus {
    return this.#status;
  }

  /** Gives a function that stops listening. */
  onConnectionStatus(listener: (status: Api.ConnectionStatus) => void): () => void {
    const relay = (): void => listener(this.#status);
    this.addEventListener('statuschange', relay);
    return () => this.removeEventListener('statuschange', relay);
  }

  /** Sends an `mcp_request` over the WebSocket. While that is down, it waits in a queue. */
  async request<Result = unknown>(
    method: string,
    params?: object,
    timeoutMs: number = this.#timeoutMs,
  ): Promise<Result> {
    const owner = this.#account.user;
    const session = await this.#current();
    const message = { type: 'request', method, params, owner, deadline: Date.now() + timeoutMs };
    return session.request(message, timeoutMs + this.#timeoutMs);
  }

  /** Replaces this page's tool of the same name. Aborting the signal removes it. */
  async registerTool<Input>(typed: Api.PageTool<Input>, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    const tool = typed as Api.PageTool;
    if (typeof tool.execute !== 'function') throw new TypeError(`The tool ${tool.name} has no execute function.`);
    signal?.throwIfAborted();
    await this.#tools.register(tool, signal);
  }

  async unregisterTool(name: string): Promise<void> {
    await this.#tools.unregister(name);
  }

  /** Gives the event's id once it is stored. */
  async storeEvent(event: Api.NewEvent): Promise<string> {
    // A worker that cannot be restarted fails the queue, so that error reaches the caller too.
    this.#current().catch(() => {});
    return this.#events.add(event, this.#account.user);
  }

  /** Those of this page's user, newest first. */
  async getEvents(filter: Api.EventFilter = {}): Promise<Api.UserEvent[]> {
    await this.#current();
    const owner = this.#account.user;
    await this.#events.settled();
    const reply = await this.#ask<{ result: Api.UserEvent[]; metDamage: boolean }>({
      type: 'getEvents',
      filter,
      owner,
    });
    if (reply.metDamage) this.#warn('A stored event is damaged, and was left out.');
    return reply.result;
  }

  /** Deletes those of this page's user, also after a sign-out, and those with no owner. */
  async clearEvents(): Promise<void> {
    const { owner } = this.#account;
    this.#tracker?.flush();
    this.#events.forgetOwnerless();
    await this.#events.settled();
    await this.#ask({ type: 'clearEvents', owner });
  }

  /** Records this page's navigation, clicks and input. */
  startTracking(options?: Api.TrackerOptions): void {
    this.#requireInit();
    this.stopTracking();
    this.#tracker = track((event) => this.#inBackground(this.storeEvent(event)), options, this.#tracker);
  }

  stopTracking(): void {
    this.#tracker?.stop();
  }

  async connectMcp(url: string, { headers }: { headers?: Record<string, string> } = {}): Promise<McpConnection> {
    const host = { session: () => this.#current(), owner: () => this.#account.owner, connections: this.#connections };
    const connection = new McpConnection(host, new URL(url, location.href).href, headers);
    const started = this.#requireInit();
    await connection.open();
    this.#requireOpen(started);
    this.#connections.add(connection);
    return connection;
  }

  get #timeoutMs(): number {
    return this.#options?.requestTimeoutMs ?? 10_000;
  }

  #requireInit(): Api.InitOptions {
    if (!this.#options) throw new Error('Call init() first.');
    return this.#options;
  }

  /** Work from before a `close()` must not touch what a later `init()` has started. */
  #requireOpen(started: Api.InitOptions): void {
    if (this.#options !== started) throw new Closed();
  }

  /** Gives the whole reply. For requests that can safely be made twice. */
  async #ask<Reply>(message: ToWorker): Promise<Reply> {
    const started = this.#requireInit();
    try {
      return await (await this.#current()).exchange(message);
    } catch (error) {
      this.#requireOpen(started);
      if (!(error instanceof WorkerStopped)) throw error;
      return (await this.#current()).exchange(message);
    }
  }

  #changeUser(change: () => void): void {
    const { user, owner } = this.#account;
    // Typing that has not paused yet is the present user's.
    this.#tracker?.flush();
    change();
    const now = this.#account;
    if (user !== null && now.user !== user) this.#tools.cancelAll();
    if (now.user !== null) this.#events.adopt(now.user);
    // After the worker has been told.
    if (now.owner !== owner && this.#connections.size > 0) queueMicrotask(() => this.#reattach());
  }

  async #tellUser(): Promise<void> {
    const { credential, owner } = this.#account;
    if (this.#options) await this.#ask({ type: 'auth', credential, owner });
  }

  #current(): Promise<Session> {
    const started = this.#requireInit();
    return (this.#attaching ??= this.#attach(started).catch((error: unknown) => {
      this.#requireOpen(started);
      this.#detach();
      this.#events.fail(error);
      throw error;
    }));
  }

  async #attach(options: Api.InitOptions): Promise<Session> {
    this.#log('Starting a worker');
    const attempts: Api.Attempt[] = (this.diagnostics.attempts = []);
    const worker = await launch(options, this.#timeoutMs, (attempt) => {
      attempts.push(attempt);
      this.#log(`${attempt.kind} worker at ${attempt.url}: ${attempt.error ?? 'started'}`);
    });
    this.#requireOpen(options);
    const session: Session = new Session(worker, this.#timeoutMs, (message) => this.#receive(session, message));
    this.#session = session;
    const { backendWsUrl, framing, retention = kept(RETENTION_KEY), callTimeoutMs = 60_000 } = options;
    const lock = await session.holdLock();
    session.ended.throwIfAborted();
    this.#changeUser(() => this.#account.catchUp());
    const join = {
      tab: this.#describe(),
      credential: this.#account.credential,
      owner: this.#account.owner,
      lock,
      backendWsUrl,
      framing,
      retention,
      callTimeoutMs,
    };
    const joined = session.request<Credential>({ type: 'join', ...join });
    for (const registration of this.#tools.registrations()) session.tell(registration);
    const credential = await joined;
    if (options.retention) keep(RETENTION_KEY, options.retention);
    this.#changeUser(() => this.#account.hear(credential));
    session.ended.throwIfAborted();
    session.ended.addEventListener('abort', () => this.#restart(session));
    this.#events.resume(session);
    return session;
  }

  #detach(): void {
    const session = this.#session;
    this.#session = this.#attaching = undefined;
    session?.close();
    this.#tools.cancelAll();
    this.#setStatus(DISCONNECTED);
  }

  #restart(session: Session): void {
    if (session !== this.#session) return;
    this.#log('The worker has stopped');
    this.#detach();
    this.#reattach();
  }

  #reattach(): void {
    if (!this.#options) return;
    const reopen = (): Promise<unknown> => Promise.all([...this.#connections].map((connection) => connection.open()));
    this.#inBackground(this.#current().then(reopen));
  }

  #followPage(): AbortController {
    const running = new AbortController();
    const listen = (type: string, listener: () => void): void =>
      addEventListener(type, listener, { signal: running.signal });
    const focused = (): void => {
      if (document.hidden) return;
      this.#focusedAt = Date.now();
      this.#beat();
    };
    listen('focus', focused);
    listen('visibilitychange', focused);
    const shown = ({ persisted }: PageTransitionEvent): void => {
      if (persisted) this.#changeUser(() => this.#account.show());
      this.#beat();
    };
    // Before the tracker, which records the return.
    addEventListener('pageshow', shown, { capture: true, signal: running.signal });
    const noted = ({ key }: StorageEvent): void => {
      if (key !== NOTE_KEY) return;
      this.#changeUser(() => this.#account.catchUp());
      this.#inBackground(this.#tellUser());
    };
    addEventListener('storage', noted, { signal: running.signal });
    onNewAddressOrTitle(() => this.#session && this.#beat(), running.signal);
    listen('pagehide', () => {
      this.#tracker?.flush();
      this.#events.stash();
      this.#account.hide();
      this.#detach();
    });
    const heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
    running.signal.addEventListener('abort', () => clearInterval(heartbeat));
    return running;
  }

  /** Tells the worker about this tab, and starts another if it does not answer. */
  #beat(): void {
    const session = this.#session;
    if (!session) return this.#reattach();
    session.keepAlive();
    this.#attaching
      ?.then(() => session.request({ type: 'describe', tab: this.#describe() }))
      .catch(() => this.#restart(session));
  }

  #describe(): object {
    return { id: this.tabId, url: location.origin + currentPath(), title: document.title, focusedAt: this.#focusedAt };
  }

  #receive(session: Session, message: FromWorker): void {
    switch (message.type) {
      case 'call':
        this.#log(`Running ${message.name}`);
        return void this.#tools.run(session, message, this.#account.user);
      case 'cancel':
        return this.#tools.cancel(message.callId);
      case 'link':
        this.#changeUser(() => this.#account.hear(message.credential));
        return this.#setStatus(message.status);
      case '/#/mcp/notification':
        for (const connection of this.#connections) connection.deliver(message.connectionId, message.payload);
    }
  }

  #setStatus(status: Api.ConnectionStatus): void {
    if (status.state === this.#status.state && status.error === this.#status.error) return;
    this.#status = status;
    this.#log(`Proxy: ${status.state}${status.error ? `. ${status.error}` : ''}`);
    this.dispatchEvent(new CustomEvent('statuschange', { detail: status }));
  }

  /** Nobody awaits this work, so its failure goes to the log and the console. */
  #inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.#fault(error));
  }

  #fault(error: unknown): void {
    if (!(error instanceof Closed)) this.#warn(messageOf(error));
  }

  #warn(line: string): void {
    this.#log(line);
    if (!this.#options?.debug) console.warn('[tabmux]', line);
  }

  #log(line: string): void {
    const { log } = this.diagnostics;
    if (log.push(line) > LOG_LINES) log.shift();
    if (this.#options?.debug) console.info('[tabmux]', line);
    this.dispatchEvent(new CustomEvent('log', { detail: line }));
  }
}

export const workerClient: WorkerClient = new WorkerClient();
