// IndexedDB to and from plain JSON. Both functions run in a page.

/** Every database of the page's origin: its version, and each store's indexes and records. */
export async function dumpDatabases() {
  const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const dump = {};
  for (const { name, version } of (await indexedDB.databases()).sort((a, b) => a.name.localeCompare(b.name))) {
    const database = await answer(indexedDB.open(name));
    dump[name] = { version, stores: {} };
    for (const storeName of database.objectStoreNames) {
      const store = database.transaction(storeName).objectStore(storeName);
      const indexes = Object.fromEntries([...store.indexNames].map((index) => [index, store.index(index).keyPath]));
      const [keys, values] = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
      const records = Object.fromEntries(keys.map((key, index) => [key, values[index]]));
      dump[name].stores[storeName] = { keyPath: store.keyPath, indexes, records };
    }
    database.close();
  }
  return dump;
}

/** Replaces the databases that the dump names. */
export async function restoreDatabases(dump) {
  const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  for (const [name, { version, stores }] of Object.entries(dump)) {
    await answer(indexedDB.deleteDatabase(name));
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = () => {
      for (const [storeName, { keyPath, indexes, records }] of Object.entries(stores)) {
        const store = request.result.createObjectStore(storeName, { keyPath });
        for (const [index, field] of Object.entries(indexes)) store.createIndex(index, field);
        for (const [key, value] of Object.entries(records)) store.put(value, keyPath ? undefined : key);
      }
    };
    (await answer(request)).close();
  }
}
