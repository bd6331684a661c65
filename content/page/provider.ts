// Offers a registry to the worker. It asks for a connection only once there is something to offer,
// and says everything again on each new one.
import type { WorkerLink, LinkFactory } from '../link/link.ts';
import type { Operation, Order, ServerEvent, ToFrame } from '../wire.ts';
import { isObject, nextTask, parse, stringify } from './builtins.ts';
import { done, returned } from './call.ts';
import { Calls, type Job } from './calls.ts';
import { describe, describeThrown } from './describe.ts';
import { Library } from './library.ts';
import { Outbox } from './outbox.ts';
import { plainOptions, Registry } from './registry.ts';
import { TabTransport } from './transport.ts';

const MAX_REJECTIONS = 100;
/** How long the page's own MCP server has for its handshake, or for a page of a list. */
const ASK_TIMEOUT_MS = 10_000;

export class Provider {
  readonly registry = new Registry();
  readonly library = new Library(() => {
    this.#libraryChanged = true;
    this.#connection()?.schedule();
  });
  /** Whether this frame may offer tools. It is first asked when there is something to offer. */
  readonly verdict: Promise<boolean>;
  readonly #link: WorkerLink | undefined;
  readonly #calls = new Calls();
  readonly #changed = new Set<string>();
  readonly #rejections = new Map<string, string>();
  #transport: TabTransport | undefined;
  #outbox: Outbox | undefined;
  #libraryChanged = false;
  #waits = 0;
  #requested = false;

  constructor(createLink: LinkFactory) {
    // Not `withResolvers`, which the page's own `Promise` may lack.
    let judged: (allowed: boolean) => void;
    this.verdict = new Promise((resolve) => (judged = resolve));
    this.#link = createLink({
      judged: (allowed) => judged(allowed),
      opened: () => this.#onOpened(),
      received: (batch) => this.#onBatch(batch),
      closed: () => this.#onClosed(),
    });
    this.registry.watchers.add((name) => {
      this.retract(name);
      if (this.#outbox) this.#changed.add(name);
      this.#connection()?.schedule();
    });
  }

  /** Also offers what an MCP server in this page has. */
  useTabTransport(): TabTransport {
    return (this.#transport = new TabTransport(
      (server) => this.#connection()?.post({ server }),
      (why) => this.reject('Tab Transport', why),
    ));
  }

  /** `signal` is that of the registration. */
  reject(givenName: unknown, error: unknown, signal?: AbortSignal): void {
    const [name, reason] = [describe(givenName ?? ''), describeThrown(error).message];
    // A hook that aborts as soon as it hears of the rejection has mended nothing.
    if (signal) void nextTask().then(() => signal.addEventListener('abort', () => this.retract(name)));
    if (this.#rejections.get(name) === reason || this.#rejections.size >= MAX_REJECTIONS) return;
    this.#rejections.set(name, reason);
    this.#connection()?.report({ rejected: { name, reason } });
  }

  /** The rejection of that name no longer matters. */
  retract(name: string): void {
    if (this.#rejections.delete(name)) this.#outbox?.report({ rejected: { name, reason: null } });
  }

  waitForToolsUntil(ready: unknown): void {
    if (this.#waits++ === 0) this.#connection()?.report({ registering: true });
    const settled = (): unknown => --this.#waits === 0 && this.#outbox?.report({ registering: false });
    Promise.resolve(ready).then(settled, settled);
  }

  /** The open connection. If there is none, it asks for one. */
  #connection(): Outbox | undefined {
    if (!this.#requested && this.#hasOffer()) {
      this.#requested = true;
      this.#link?.request();
    }
    return this.#outbox;
  }

  #hasOffer(): boolean {
    const news = this.registry.tools.size + this.#rejections.size + this.#waits;
    return news > 0 || !this.library.isEmpty || this.#transport?.hasServer === true;
  }

  #onOpened(): void {
    const outbox = new Outbox((batch) => this.#link?.send(batch));
    this.#outbox = outbox;
    this.#calls.watchNavigations();
    outbox.beforeFlush = () => this.#outbox === outbox && this.#reportChanges(outbox);
    if (this.#waits > 0) outbox.report({ registering: true });
    for (const name of this.registry.tools.keys()) this.#changed.add(name);
    this.#libraryChanged = !this.library.isEmpty;
    this.#reportChanges(outbox);
    for (const [name, reason] of this.#rejections) outbox.report({ rejected: { name, reason } });
    if (this.#transport?.hasServer) outbox.post({ server: 'ready' });
    document.addEventListener('freeze', this.#onFreezeOrResume);
    document.addEventListener('resume', this.#onFreezeOrResume);
  }

  #onClosed(): void {
    this.#outbox?.close();
    this.#outbox = undefined;
    this.#requested = false;
    this.#changed.clear();
    this.#calls.cancelAll();
    this.#connection();
  }

  readonly #onFreezeOrResume = ({ type }: Event): void => this.#outbox?.report({ frozen: type === 'freeze' });

  #reportChanges(outbox: Outbox): void {
    for (const name of this.#changed) {
      const tool = this.registry.tools.get(name);
      const [put, remove] = tool ? [tool.text, ''] : ['', stringify(name)];
      outbox.reportText(`{"tools":{"put":[${put}],"remove":[${remove}]}}`);
    }
    this.#changed.clear();
    if (!this.#libraryChanged) return;
    this.#libraryChanged = false;
    outbox.report({ library: this.library.listing() });
  }

  #onBatch(batch: string): void {
    const outbox = this.#outbox;
    for (const message of parse(batch) as ToFrame[]) {
      if (!outbox || outbox !== this.#outbox) return;
      if ('order' in message) this.#obey(message.order, outbox);
      else if ('ask' in message) void this.#ask(message.ask, outbox);
      else if ('notify' in message) this.#transport?.notify(message.notify);
    }
  }

  #obey(order: Order, outbox: Outbox): void {
    if ('run' in order) this.#calls.start(order.run, this.#jobFor(order.run.operation), outbox);
    else if ('cancel' in order) this.#calls.cancel(order.cancel);
    else if ('ping' in order) outbox.reportText(done(order.ping, returned(null)));
  }

  /** A tool that is offered both ways runs directly, which is faster and keeps its error's stack. */
  #jobFor(operation: Operation): Job | undefined {
    if ('callTool' in operation) {
      const { name, arguments: input } = operation.callTool;
      const tool = this.registry.tools.get(name);
      if (tool) {
        const { annotations } = tool.definition;
        return {
          readOnly:
            isObject(annotations) &&
            annotations.readOnlyHint === true &&
            !annotations.consequentialHint &&
            !annotations.destructiveHint,
          start: (options) => this.registry.run(tool, isObject(input) ? input : {}, options),
        };
      }
    }
    return this.library.job(operation) ?? (this.#transport?.hasServer ? this.#transport.job(operation) : undefined);
  }

  async #ask({ id, method, params }: Extract<ToFrame, { ask: unknown }>['ask'], outbox: Outbox): Promise<void> {
    const answer = (result: unknown): ServerEvent => ({ answer: { id, result } });
    try {
      const options = plainOptions(AbortSignal.timeout(ASK_TIMEOUT_MS));
      outbox.post({ server: answer(await this.#transport?.request(method, params as object, options)) });
    } catch {
      outbox.post({ server: answer(null) });
    }
  }
}
