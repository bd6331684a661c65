// The page stands still during a command, so what is worked out once holds until its end.

/** What lives long in a hidden page makes the garbage collector go through the whole document. */
const KEPT = 200;

const caches: Map<unknown, unknown>[] = [];

export function perCommand<Key, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const cache = new Map<Key, Value>();
  caches.push(cache);
  return (key) => {
    if (cache.size > KEPT) cache.clear();
    if (!cache.has(key)) cache.set(key, work(key));
    return cache.get(key) as Value;
  };
}

export function forgetCaches(): void {
  for (const cache of caches) cache.clear();
}
