import { eventually, expect, openApp, test } from './fixtures.js';

const getEvents = (page, filter) => page.evaluate((given) => window.client.getEvents(given), filter);
const store = (page, events) =>
  page.evaluate((given) => Promise.all(given.map((event) => window.client.storeEvent(event))), events);

test('every filter gives what a plain search gives, newest first', async ({ plain, app }) => {
  const page = await openApp(plain, app());
  const [types, start] = [['navigation', 'click', 'input', 'custom'], Date.now() - 10_000];
  const events = Array.from({ length: 400 }, (_, index) => ({
    type: types[index % 4],
    timestamp: start + ((index * 37) % 200),
    path: `/p/${index % 45}`,
    elementText: index % 7 ? 'Other' : 'Köp',
    metadata: { index },
  }));
  const ids = await store(page, events);
  const newestFirst = events
    .map((event, index) => ({ id: ids[index], ...event }))
    .sort((a, b) => a.timestamp - b.timestamp)
    .reverse();

  const window = { startTime: start + 50, endTime: start + 120 };
  const filters = [
    {},
    { type: 'click' },
    { path: '/p/1' },
    { path: '/p/' },
    { path: '/none' },
    { type: 'input', path: '3' },
    { element: 'KÖP' },
  ];
  for (const filter of filters.flatMap((own) => [
    own,
    { ...own, limit: 7 },
    { ...own, ...window },
    { ...own, ...window, limit: 3 },
  ])) {
    const { type, path = '', element = '', startTime = 0, endTime = Infinity, limit = 100 } = filter;
    const matches = (event) =>
      (!type || event.type === type) &&
      event.path.includes(path) &&
      event.elementText.toUpperCase().includes(element) &&
      event.timestamp >= startTime &&
      event.timestamp <= endTime;
    expect(await getEvents(page, filter), JSON.stringify(filter)).toEqual(newestFirst.filter(matches).slice(0, limit));
  }

  const indexes = await page.evaluate(
    () =>
      new Promise((resolve) => {
        indexedDB.open('mcp-fe-events').onsuccess = ({ target }) =>
          resolve([...target.result.transaction('events').objectStore('events').indexNames]);
      }),
  );
  expect(indexes).toEqual(['by-path', 'by-timestamp', 'by-type']);
  await page.evaluate(() => window.client.clearEvents());
  expect(await getEvents(page)).toEqual([]);
});

test('keeps events by age and count, and a bad one spoils no other', async ({ plain, app }) => {
  const page = await openApp(plain, app(), { retention: { maxEvents: 3, maxAgeMs: 3_600_000 } });
  const paths = async () => (await getEvents(page)).map((event) => event.path);
  await store(page, [
    { type: 'custom', path: '/old', timestamp: Date.now() - 3_700_000 },
    { type: 'custom', path: '/a' },
  ]);
  expect(await paths()).toEqual(['/a']);
  const outcomes = await page.evaluate(async () => {
    const events = [
      { type: 'custom', path: '/b' },
      { type: 'hover' },
      { type: 'custom', path: '/c\ud83d' },
      { type: 'custom', path: '/d' },
    ];
    return (await Promise.allSettled(events.map((event) => window.client.storeEvent(event)))).map(
      ({ reason }) => reason?.message ?? 'stored',
    );
  });
  expect(outcomes).toEqual(['stored', expect.stringContaining('`hover`'), 'stored', 'stored']);
  expect(await paths()).toEqual(['/d', '/c\ufffd', '/b']);
});

test('a page that gives no retention keeps to the last one given', async ({ plain, app }) => {
  const day = 86_400_000;
  const first = await openApp(plain, app(), { retention: { maxAgeMs: 90 * day } });
  await store(first, [{ type: 'custom', timestamp: Date.now() - 60 * day }]);
  const second = await openApp(plain, app(), { worker: 'service' });
  await store(second, [{ type: 'custom' }]);
  expect(await getEvents(second)).toHaveLength(2);
});

test('says so when the quota is full', async ({ plain, app, site }) => {
  const page = await openApp(plain, app());
  const session = await plain.context.newCDPSession(page);
  await session.send('Storage.overrideQuotaForOrigin', { origin: site.origin, quotaSize: 200_000 });
  const failure = await page
    .evaluate(async () => {
      const noise = () => crypto.getRandomValues(new Uint32Array(4000)).join('');
      for (let count = 0; count < 200; count++)
        await window.client.storeEvent({ type: 'custom', metadata: { noise: noise() } });
    })
    .catch((error) => error.message);
  expect(failure).toContain('The storage quota is full');
});

const FORM = `
  <input id="city"><input id="secret" type="password"><input id="number" autocomplete="cc-number"><input id="cvv">
  <input id="misc"><div id="box"><p id="draft" contenteditable>.</p></div><p data-tabmux-ignore><button id="hidden">Private</button></p>
  <button id="go" class="big" onclick="history.pushState(0, '', '/next?q=typed')"><b>Go on</b></button><a id="away" href="/away">Away</a>`;

for (const inputValues of [false, true]) {
  test(`the tracker records no secret, and ${inputValues ? 'values when asked' : 'no typed value'}`, async ({
    plain,
    app,
  }) => {
    const page = await openApp(plain, app({ body: FORM }));
    await page.click('#city');
    expect(await getEvents(page)).toEqual([]);
    await page.evaluate((options) => window.client.startTracking(options), { inputValues });

    await page.fill('#city', 'Lund');
    await page.fill('#secret', 'hunter2');
    await page.evaluate(() => Object.assign(document.getElementById('secret'), { type: 'text', id: 'shown' }));
    for (const id of ['shown', 'number', 'cvv', 'misc']) await page.fill(`#${id}`, '4111 1111 1111 1111');
    await page.fill('#draft', 'Dear diary');
    await page.dispatchEvent('#box', 'click');
    await page.click('#hidden');
    await page.click('#go b');

    const typed = (value) => inputValues && { metadata: { value } };
    const expected = [
      { type: 'navigation', path: '/app', to: '/app' },
      { type: 'input', path: '/app', element: 'input', elementId: 'city', ...typed('Lund') },
      { type: 'input', path: '/app', element: 'input', elementId: 'misc' },
      { type: 'input', path: '/app', element: 'p', elementId: 'draft', ...typed('Dear diary') },
      { type: 'click', path: '/app', element: 'div', elementId: 'box' },
      { type: 'click', path: '/app', element: 'button', elementId: 'go', elementClass: 'big', elementText: 'Go on' },
      { type: 'navigation', path: '/next', from: '/app', to: '/next' },
    ];
    const stamped = (event) => ({ id: expect.any(String), timestamp: expect.any(Number), ...event });
    expect(await getEvents(page)).toEqual(expected.map(stamped).toReversed());
  });
}

test("a click that takes the site's only tab to another page is kept", async ({ plain, app }) => {
  const away = app({ path: '/away' });
  const page = await openApp(plain, app({ body: FORM }));
  await page.evaluate(() => window.client.startTracking());
  await page.click('#away');
  await page.waitForURL(away);
  await page.evaluate(() => window.client.init().then(() => {}));
  await eventually(() => getEvents(page, { type: 'click' })).toMatchObject([{ elementId: 'away' }]);
});

const DISGUISED = `
  <input id="a" type="password"><input id="b" type="password"><p><input id="c" type="password"></p>
  <p id="open"></p><closed-field id="closed"></closed-field>
  <span id="name">Your password</span><input id="d" aria-labelledby="other name">
  <input id="e" style="-webkit-text-security: disc"><input id="city">
  <button id="show">Show</button>
  <script>
    const inner = document.getElementById('open').attachShadow({ mode: 'open' });
    inner.innerHTML = '<input id="f" type="password">';
    customElements.define('closed-field', class extends HTMLElement {
      #field = this.attachShadow({ mode: 'closed', delegatesFocus: true })
        .appendChild(Object.assign(document.createElement('input'), { type: 'password' }));
      get value() { return this.#field.value; }
    });
    show.onclick = () => {
      b.type = inner.firstChild.type = 'text';
      c.outerHTML = '<input id="c">';
    };
  </script>`;

test('the tracker records no password, however it is revealed, wrapped or named', async ({ plain, app }) => {
  const page = await openApp(plain, app({ body: DISGUISED }));
  await page.evaluate(() => (document.getElementById('a').type = 'text'));
  await page.evaluate(() => window.client.startTracking({ inputValues: true }));
  await page.click('#show');
  for (const id of ['a', 'b', 'c', 'd', 'e', 'f', 'closed', 'city']) {
    await page.click(`#${id}`);
    await page.keyboard.type(id === 'city' ? 'Lund' : 'hunter2');
  }
  await page.evaluate(() => window.client.stopTracking());
  const values = (await getEvents(page)).flatMap(({ metadata }) => metadata?.value ?? []);
  expect(values).toEqual(['Lund']);
});

test('a click is described by the text that shows', async ({ plain, app }) => {
  const hidden = [
    '<script>"no"</script><style>/* no */</style><span hidden>no</span><svg width="1" height="1"><title>no</title></svg>',
    ...['visibility: hidden', 'opacity: 0', 'font-size: 0', 'position: absolute; left: -9999px'].map(
      (style) => `<span style="${style}"><i>no</i></span>`,
    ),
    '<span style="position: absolute; width: 1px; height: 1px; overflow: hidden">no</span>',
    '<details><summary>more</summary>no</details>',
  ];
  const body = `<div id="card" style="text-transform: uppercase">Buy <b style="display: contents">now</b> ${hidden.join('')}</div>`;
  const page = await openApp(plain, app({ body }));
  await page.evaluate(() => window.client.startTracking());
  await page.dispatchEvent('#card', 'click');
  expect(await getEvents(page, { type: 'click' })).toMatchObject([{ elementText: 'Buy now more' }]);
});

test('a time that is not in milliseconds is refused', async ({ plain, app }) => {
  const page = await openApp(plain, app());
  for (const timestamp of [Date.now() / 1000, 1234.5, Date.now() * 1000]) {
    await expect(store(page, [{ type: 'custom', timestamp }])).rejects.toThrow('milliseconds');
  }
});

test('only an arrival by a link comes from the referrer, and only once', async ({ plain, app }) => {
  app({ path: '/away' });
  const page = await openApp(plain, app({ body: FORM }));
  const track = async () => {
    await page.evaluate(async () => {
      await window.client.init();
      window.client.startTracking();
      window.client.startTracking();
    });
    return (await getEvents(page, { type: 'navigation' })).map(({ from = '', to }) => `${from}>${to}`);
  };
  await page.click('#away');
  await page.waitForURL('**/away');
  expect(await track()).toEqual(['/app>/away']);
  await page.reload();
  expect(await track()).toEqual(['>/away', '/app>/away']);
  await page.goBack();
  await page.goForward();
  expect((await track()).filter((step) => step.startsWith('/app'))).toHaveLength(1);
});

test('a field is secret by the words of its name, not by letters within one', async ({ plain, app }) => {
  const ordinary = ['discard_reason', 'postcard', 'cardigan', 'scorecard', 'wildcardQuery', 'recvcount'];
  const secret = [
    'card',
    'cardNumber',
    'txtcardnumber',
    'creditcard',
    'CARD2',
    'cardholder',
    'cvv2',
    'txtcvc',
    'payment[card]',
  ];
  const names = [...ordinary, ...secret];
  const body = names.map((name, index) => `<input id="f${index}" name="${name}">`).join('');
  const page = await openApp(plain, app({ body }));
  await page.evaluate(() => window.client.startTracking({ inputValues: true }));
  for (const [index, name] of names.entries()) await page.fill(`#f${index}`, name);
  await page.evaluate(() => window.client.stopTracking());
  expect((await getEvents(page, { type: 'input' })).map(({ metadata }) => metadata.value)).toEqual(
    ordinary.toReversed(),
  );
});
