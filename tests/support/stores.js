/** The text of every record of every database, by database. */
async function storedTexts() {
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const texts = {
    local: JSON.stringify([localStorage, await chrome.storage.local.get(), await chrome.storage.session.get()]),
  };
  for (const { name } of await indexedDB.databases()) {
    const database = await result(indexedDB.open(name));
    const stores = [...database.objectStoreNames].map((store) =>
      result(database.transaction(store).objectStore(store).getAll()),
    );
    texts[name] = JSON.stringify(await Promise.all(stores));
    database.close();
  }
  return texts;
}

export const storesWith = async (page, text) =>
  Object.entries(await page.evaluate(storedTexts)).flatMap(([name, all]) => (all.includes(text) ? name : []));
