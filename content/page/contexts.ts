// Which `modelContext` a page gets: the browser's, its own polyfill's, or Tabmux's. Whichever it
// uses, its tools are found.
import { adopt, type ForeignContext, isBuiltIn } from './adopt.ts';
import { queueMicrotask, setTimeout } from './builtins.ts';
import { announceChanges, createContext, type ModelContext, type Peer } from './context.ts';
import { follow } from './follow.ts';
import { refuseResponse } from './forms/submit.ts';
import { Offers } from './offers.ts';
import type { Provider } from './provider.ts';
import type { Registrar } from './registrar.ts';
import { createTesting } from './testing.ts';

const NAME = 'modelContext';
const INTERFACE = 'ModelContext';
/** How often to look for the polyfill of a page that has removed every context. */
const LOOK_AGAIN_MS = 500;

export class Contexts {
  /** The one that was there before this script ran. */
  readonly existing: ForeignContext | undefined = Reflect.get(document, NAME) ?? Reflect.get(navigator, NAME);
  readonly offers = new Offers(() => this.#look());
  readonly #provider: Provider;
  readonly #registrar: Registrar;
  readonly #peers: () => Peer[];
  readonly #late: boolean;
  readonly #announce: () => void;
  readonly #joined = new WeakSet<object>();
  #own: ModelContext | undefined;
  #testing: EventTarget | undefined;
  #adopted = false;
  #willLook = false;
  #awaitsPolyfill = false;

  constructor(provider: Provider, registrar: Registrar, peers: () => Peer[], late: boolean) {
    this.#provider = provider;
    this.#registrar = registrar;
    this.#peers = peers;
    this.#late = late;
    this.#announce = announceChanges(peers);
    provider.registry.watchers.add(this.#announce);
    if (this.existing) this.#adopt(this.existing);
    this.#offerWhatIsMissing();
    const afterScript = ({ target }: Event): unknown => target instanceof HTMLScriptElement && this.#look();
    document.addEventListener('load', afterScript, true);
    document.addEventListener('readystatechange', () => this.#look());
  }

  #offerWhatIsMissing(): void {
    const offer = (target: object, name: string, get: () => unknown): void => {
      if (!(name in target)) this.offers.add(target, name, get);
    };
    // The first generation of the API had no form tools.
    if (!this.existing?.getTools) {
      offer(SubmitEvent.prototype, 'agentInvoked', () => false);
      offer(SubmitEvent.prototype, 'respondWith', () => refuseResponse);
    }
    offer(navigator, NAME, () => this.#serve(navigator, NAME, () => this.#usual()));
    const testing = (): unknown => (this.#testing ??= createTesting(this.#provider.registry));
    offer(navigator, 'modelContextTesting', () => this.#serve(navigator, 'modelContextTesting', testing));
    if (NAME in document) return;
    offer(window, INTERFACE, () => this.#serve(window, INTERFACE, () => this.#usual().constructor));
    // Pages delete the prototype's, where the browser would have it. The document's sees the first
    // use of whatever takes that one's place, such as the browser's own after an origin trial's <meta>.
    const get = (): unknown => this.#serve(document, NAME, () => this.#usual());
    for (const target of [Document.prototype, document]) this.offers.add(target, NAME, get);
  }

  #serve(target: object, name: string, ours: () => unknown): unknown {
    const isHidden = this.#look();
    if (!this.#willLook) {
      // A polyfill asks before it installs itself.
      this.#willLook = true;
      queueMicrotask(() => ((this.#willLook = false), this.#look()));
    }
    return this.#foreign(target, target, name) ?? (isHidden ? undefined : ours());
  }

  #usual(): object {
    const foreign = this.#foreign(document) ?? this.existing;
    return foreign ?? (this.#own ??= createContext(this.#provider, this.#registrar, this.#peers));
  }

  #foreign(target: object, receiver = target, name = NAME): ForeignContext | undefined {
    const found = this.offers.beneath(target, name);
    return (found?.get ? found.get.call(receiver) : found?.value) ?? undefined;
  }

  /** Joins each new context. Says whether the page has removed one and put none in its place. */
  #look(): boolean {
    const inDocument = this.#foreign(document);
    const ofDocuments = inDocument ?? this.#foreign(Document.prototype, document);
    // Where there are both, reading the older name prints a warning.
    const alias = this.offers.beneath(navigator, NAME);
    const isAlias = ofDocuments && alias?.get && (ofDocuments !== this.existing || isBuiltIn(alias.get));
    const inNavigator = isAlias ? ofDocuments : this.#foreign(navigator);
    for (const context of [ofDocuments, inNavigator]) this.#join(context);

    const lost = (target: object): boolean => this.offers.isLost(target, NAME);
    const lostBrowsers = this.existing !== undefined && !(inDocument ?? inNavigator);
    const isHidden =
      lostBrowsers ||
      (!inDocument && (lost(document) || lost(Document.prototype))) ||
      (!inNavigator && lost(navigator));
    if (isHidden) this.offers.withdraw(document);
    if (isHidden && !(ofDocuments ?? inNavigator) && !this.#awaitsPolyfill) {
      this.#awaitsPolyfill = true;
      setTimeout(() => ((this.#awaitsPolyfill = false), this.#look()), LOOK_AGAIN_MS);
    }
    return isHidden;
  }

  #join(context: ForeignContext | undefined): void {
    if (typeof context !== 'object' || context === this.#own || this.#joined.has(context)) return;
    this.#joined.add(context);
    if (isBuiltIn(context.registerTool) && !this.#adopted) this.#adopt(context);
    else follow(context, this.#provider, this.#foreign(navigator, navigator, 'modelContextTesting'));
  }

  #adopt(context: ForeignContext): void {
    this.#joined.add(context);
    this.#adopted = true;
    adopt(context, this.#provider, this.#registrar, this.#late);
    this.#provider.registry.watchers.delete(this.#announce);
  }
}
