// The properties that Tabmux adds to a page. A page may replace them, or remove them to make room
// for a polyfill of its own, and must then find what it would find without Tabmux.

interface Offer {
  target: object;
  name: string;
  get(this: object): unknown;
}

export class Offers {
  readonly #offers: Offer[] = [];
  readonly #touched: () => void;

  /** `touched` is called after the page has assigned to one. */
  constructor(touched: () => void) {
    this.#touched = touched;
  }

  add(target: object, name: string, get: Offer['get']): void {
    const touched = this.#touched;
    function set(this: object, value: unknown): void {
      Object.defineProperty(this, name, { value, configurable: true, writable: true });
      touched();
    }
    if (Reflect.defineProperty(target, name, { configurable: true, get, set }))
      this.#offers.push({ target, name, get });
  }

  /** Whether the page has deleted or redefined what was added there. */
  isLost(target: object, name: string): boolean {
    return this.#offers.some((offer) => offer.target === target && offer.name === name && !isInPlace(offer));
  }

  /** The property as it would be without any offer. */
  beneath(target: object | null, name: string): PropertyDescriptor | undefined {
    if (!target) return undefined;
    const found = Object.getOwnPropertyDescriptor(target, name);
    const isForeign = found && !this.#offers.some(({ get }) => get === found.get);
    return isForeign ? found : this.beneath(Object.getPrototypeOf(target), name);
  }

  withdraw(except?: object): void {
    for (const offer of this.#offers) {
      if (offer.target !== except && isInPlace(offer)) Reflect.deleteProperty(offer.target, offer.name);
    }
  }
}

const isInPlace = ({ target, name, get }: Offer): boolean => Object.getOwnPropertyDescriptor(target, name)?.get === get;
