// The properties that Tabmux adds to a page. A page may replace them, or remove them to make room
// for a polyfill of its own, and must then find what it would find without Tabmux.

/** By their getters. */
const offers = new Map<unknown, [target: object, name: string]>();
const { getOwnPropertyDescriptor, getPrototypeOf, defineProperty } = Reflect;

export const define = (target: object, name: PropertyKey, value: unknown): unknown =>
  defineProperty(target, name, { value, configurable: true, writable: true });

export const isInPlace = (target: object, name: string): boolean =>
  offers.has(getOwnPropertyDescriptor(target, name)?.get);

/** Says whether the name was free. `touched` is called after the page has assigned to it. */
export const offer = (target: object, name: string, touched: () => void, get: () => unknown): boolean => {
  offers.set(get, [target, name]);
  return (
    !(name in target) &&
    defineProperty(target, name, {
      configurable: true,
      get,
      set(value: unknown): void {
        define(this, name, value);
        touched();
      },
    })
  );
};

/** The property as it would be without any offer. */
export const beneath = (target: object | null, name: string): PropertyDescriptor | null | undefined =>
  target &&
  ((!isInPlace(target, name) && getOwnPropertyDescriptor(target, name)) || beneath(getPrototypeOf(target), name));

export const withdraw = (except?: object): void =>
  offers.forEach(
    ([target, name]) => target != except && isInPlace(target, name) && delete (target as Record<string, unknown>)[name],
  );
