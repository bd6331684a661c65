type Method = (...values: never[]) => unknown;

/** Puts `around` in the place of a method. `proceed` calls that, by default as it was called. */
export function wrap<Owner extends object, Name extends keyof Owner>(
  owner: Owner,
  name: Name,
  around: (proceed: (values?: unknown[]) => unknown, values: unknown[], self: Owner) => unknown,
): void {
  const apply = (original: Method, self: Owner, values: unknown[]): unknown =>
    around((changed = values) => Reflect.apply(original, self, changed), values, self);
  if (owner[name]) Reflect.set(owner, name, new Proxy(owner[name] as Method, { apply }));
}
