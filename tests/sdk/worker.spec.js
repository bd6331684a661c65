import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { built } from '../support/paths.js';
import { eventually, expect, openApp, reaches, signedIn, test } from './fixtures.js';

const initError = (page, options) =>
  page.evaluate(
    (given) =>
      window.client.init(given).then(
        () => 'no error',
        (error) => error.message,
      ),
    options,
  );

test('looks at the configured path, beside the module, then at the root', async ({ plain, app, site, project }) => {
  const page = await plain.open(app());
  const file = (name) => readFileSync(join(project, 'node_modules/@tabmux/sdk', name));
  site.file('/sdk/tabmux-worker.js', 'text/html', "<p>An app's catch-all page");
  site.file('/tabmux-worker.js', 'text/javascript', file('tabmux-worker.js'));
  site.file('/tabmux-worker.wasm', 'application/wasm', file('tabmux-worker.wasm'));
  expect(await initError(page, { workerUrl: '/wrong.js' })).toBe('no error');
  expect(await page.evaluate(() => window.client.diagnostics.attempts)).toEqual([
    { kind: 'shared', url: `${site.origin}/wrong.js`, error: 'the server answered HTTP 404' },
    { kind: 'shared', url: `${site.origin}/sdk/tabmux-worker.js`, error: expect.stringContaining('text/html') },
    { kind: 'shared', url: `${site.origin}/tabmux-worker.js` },
  ]);
});

test('names the cause for both kinds of worker when neither starts', async ({ plain, app, site }) => {
  const page = await plain.open(app());
  site.route('/sdk/tabmux-worker.wasm', (_, response) => response.writeHead(404).end());
  const message = await initError(page);
  expect(message).toMatch(/SharedWorker at \S+\/sdk\/tabmux-worker.js: .*\.wasm file must be beside it/);
  expect(message).toMatch(/ServiceWorker at \S+\/sdk\/tabmux-worker.js: .*\.wasm file must be beside it/);
  expect(await page.evaluate(() => window.client.initialized)).toBe(false);
});

test("leaves the site's own service worker in control", async ({ plain, app, site }) => {
  site.file('/own.js', 'text/javascript', 'onactivate = (event) => event.waitUntil(clients.claim());');
  const page = await plain.open(app());
  await page.evaluate(async () => {
    await navigator.serviceWorker.register('/own.js');
    await navigator.serviceWorker.ready;
    await window.client.init({ worker: 'service' });
  });
  await page.reload();
  expect(await page.evaluate(() => navigator.serviceWorker.controller.scriptURL)).toBe(`${site.origin}/own.js`);
});

const stoppers = {
  service: (browser) => browser.stopWorker(),
  async shared(browser, site) {
    const session = await browser.context.newCDPSession(browser.context.pages()[0]);
    const { targetInfos } = await session.send('Target.getTargets');
    const { targetId } = targetInfos.find(({ type, url }) => type === 'shared_worker' && url.startsWith(site.origin));
    await session.send('Target.closeTarget', { targetId });
  },
};

for (const [worker, stop] of Object.entries(stoppers)) {
  test(`recovers tools, token and events when the browser stops a ${worker} worker`, async ({
    plain,
    app,
    site,
    devProxy: proxy,
  }) => {
    const { page, agent } = await signedIn(plain, app(), proxy, { worker });
    await page.evaluate(async () => {
      await window.client.registerTool({ name: 'hello', description: 'Greets.', execute: () => 'hi' });
      window.stored = [];
      window.writer = setInterval(() => window.stored.push(window.client.storeEvent({ type: 'custom' })), 10);
    });
    await stop(plain, site);
    await eventually(() => page.evaluate(() => window.client.diagnostics.log)).toContain('The worker has stopped');
    await eventually(async () => (await agent.call('hello')).text).toBe('hi');
    const ids = await page.evaluate(() => (clearInterval(window.writer), Promise.all(window.stored)));
    const { events } = await agent.json('get_user_events', { limit: 10_000 });
    expect(events.map((event) => event.id)).toEqual(ids.toReversed());
  });
}

test('a call ends with its result, its error, a cancellation or the closing of its tab', async ({
  plain,
  app,
  devProxy: proxy,
}) => {
  const url = app();
  const { page, agent } = await signedIn(plain, url, proxy);
  await openApp(plain, url);
  const refusals = await page.evaluate(async () => {
    const add = (name, execute, more) => window.client.registerTool({ name, description: name, execute, ...more });
    window.signals = [];
    await add('object', (input) => input, { inputSchema: { properties: { n: { type: 'number' } }, required: ['n'] } });
    await add('cart.total', () => 'Nine.', { outputSchema: { type: 'object' } });
    await add('throws', () => Promise.reject(new Error('Out of stock.')));
    await add('cut_off', () => Promise.reject(new TypeError('Failed to fetch')));
    await add('huge', () => 'x'.repeat(5_000_000));
    await add('hangs', (_, { signal }) => new Promise(() => window.signals.push(signal)));
    const bad = [
      add('two words', () => {}),
      add('get_user_events', () => {}),
      add('list', () => {}, { inputSchema: { type: 'array' } }),
    ];
    return (await Promise.allSettled(bad)).map(({ reason }) => reason.message);
  });
  expect(refusals).toEqual(
    ['letters, digits', 'built-in', 'of an object'].map((cause) => expect.stringContaining(cause)),
  );

  expect((await agent.call('object', { n: 1 })).structuredContent).toEqual({ n: 1 });
  expect(await agent.toolNames()).toContain('cart_total');
  for (const [name, cause] of Object.entries({
    cart_total: 'Nine.',
    object: '"n" is required',
    throws: 'Out of stock.',
    cut_off: 'The outcome is unknown',
    huge: 'The tool ran, but its result cannot be sent. The result is larger than',
  })) {
    const result = await agent.call(name);
    expect([result.isError, result.text]).toEqual([true, expect.stringContaining(cause)]);
  }

  const aborted = () => page.evaluate(() => window.signals.map((signal) => signal.aborted));
  const cancel = new AbortController();
  const cancelled = agent.call('hangs', {}, { signal: cancel.signal }).catch(() => {});
  await eventually(aborted).toEqual([false]);
  cancel.abort();
  await cancelled;
  await eventually(aborted).toEqual([true]);

  const orphan = agent.call('hangs');
  await eventually(aborted).toEqual([true, false]);
  const changes = agent.listChanges;
  await page.close();
  expect((await orphan).text).toContain('tab was closed');
  await eventually(() => agent.listChanges).toBeGreaterThan(changes);
  expect(await agent.toolNames()).not.toContain('hangs');
});

test('the token can be set, changed and withdrawn at any time, and is never stored', async ({
  plain,
  app,
  devProxy: proxy,
}) => {
  const [ada, bo] = [await proxy.token('ada'), await proxy.token('bo')];
  const page = await openApp(plain, app(), { backendWsUrl: proxy.wsUrl });
  const setToken = (token) => page.evaluate((given) => window.client.setAuthToken(given), token);
  const agents = [await proxy.connect(ada), await proxy.connect(bo)];
  const seen = () => Promise.all(agents.map(async (agent) => (await agent.json('client_status')).connected));

  await page.evaluate(() => {
    window.client.addEventListener('statuschange', ({ detail }) => (window.latestStatus = detail));
    window.queued = window.client.request('ping', {}, 60_000);
  });
  await setToken('not-a-token');
  await eventually(() => page.evaluate(() => window.latestStatus)).toEqual({
    state: 'unauthenticated',
    connected: false,
    error: 'The token is not a JWT.',
  });
  await setToken(ada);
  expect(await page.evaluate(() => window.queued)).toEqual({});
  expect(await seen()).toEqual([true, false]);
  await setToken(bo);
  await eventually(seen).toEqual([false, true]);
  const stored = await page.evaluate(async () =>
    JSON.stringify([localStorage, sessionStorage, document.cookie, await indexedDB.databases()]),
  );
  for (const token of [ada, bo, 'not-a-token']) expect(stored).not.toContain(token.split('.').at(-1));
  await setToken(null);
  await eventually(seen).toEqual([false, false]);
});

test("a ServiceWorker of an earlier release gives way to the site's new one", async ({ plain, app, site }) => {
  const page = await plain.open(app());
  const workerUrl = `${site.origin}/moving/tabmux-worker.js`;
  const earlier = "onmessage = ({ ports }) => ports[0]?.postMessage({ type: 'ready', version: '0.0.1' });";
  site.file('/moving/tabmux-worker.js', 'text/javascript', earlier);
  await page.evaluate(
    (url) => navigator.serviceWorker.register(url, { scope: '/moving/tabmux-worker-scope/' }).then(() => {}),
    workerUrl,
  );
  for (const [end, type] of [
    ['js', 'text/javascript'],
    ['wasm', 'application/wasm'],
  ]) {
    site.file(`/moving/tabmux-worker.${end}`, type, readFileSync(built(`sdk/tabmux-worker.${end}`)));
  }
  const attempts = await page.evaluate(
    async (options) => (await window.sdk.WorkerClient.init(options)).diagnostics.attempts,
    { worker: 'service', workerUrl },
  );
  expect(attempts).toEqual([{ kind: 'service', url: workerUrl }]);
});

const framings = {
  tabmux: [{ type: 'auth', token: 't' }, { type: 'auth_ok' }, { type: 'mcp_request' }, { type: 'mcp_response' }],
  'mcp-fe': [{ type: 'AUTH', token: 't' }, { type: 'AUTH_OK' }, { jsonrpc: '2.0' }, { jsonrpc: '2.0' }],
};

for (const [framing, [auth, accepted, request, response]] of Object.entries(framings)) {
  test(`speaks the ${framing} framing to another backend`, async ({ plain, app }) => {
    const backend = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    await once(backend, 'listening');
    const heard = [];
    backend.on('connection', (socket) =>
      socket.on('message', (data) => {
        const message = JSON.parse(data);
        if (message.method?.startsWith('notifications/') || heard.push(message) > 1) return;
        socket.send(JSON.stringify(accepted));
        socket.send(JSON.stringify({ ...request, id: '1', method: 'tools/call', params: { name: 'get_user_events' } }));
      }),
    );
    const page = await openApp(plain, app(), {
      backendWsUrl: `ws://127.0.0.1:${backend.address().port}`,
      token: 't',
      framing,
    });
    const result = { content: [{ type: 'text', text: '{"events":[]}' }], isError: false };
    await eventually(() => heard.slice(0, 2)).toEqual([auth, { ...response, id: '1', result }]);
    await page.close();
    backend.close();
  });
}

test('list_browser_tabs follows the address and the title, and leaves out what could be a credential', async ({
  plain,
  app,
  site,
  devProxy: proxy,
}) => {
  const { page, agent } = await signedIn(plain, `${app()}?token=abc#access_token=xyz`, proxy);
  // With no heartbeat, only the change itself can bring the news.
  await page.evaluate(() => Array.from({ length: 100 }, (_, timer) => clearInterval(timer)));
  const tabs = () => agent.json('list_browser_tabs');
  expect(await tabs()).toMatchObject([{ url: `${site.origin}/app`, title: 'App' }]);
  await page.evaluate(() => history.pushState(0, '', '/reset/9f8Kq2Zx7Lm4Vb1Tn6Ws?code=1'));
  await eventually(tabs).toMatchObject([{ url: `${site.origin}/reset/REDACTED` }]);
  await page.evaluate(() => (document.title = 'Reset'));
  await eventually(tabs).toMatchObject([{ title: 'Reset' }]);
});

test('whenever a client is closed and started again, nothing of the first start harms the second', async ({
  plain,
  app,
  devProxy: proxy,
}) => {
  const [page, token] = [await plain.open(app()), await proxy.token('ada')];
  const outcomes = await page.evaluate(
    async (options) => {
      const { client } = window;
      const outcome = (promise) =>
        promise.then(
          () => 'done',
          (error) => error.message,
        );
      const all = [];
      for (let tasks = 0; tasks < 12; tasks++) {
        client.close();
        const first = outcome(client.init(options));
        outcome(client.registerTool({ name: 'stale', description: 'Of the first start', execute() {} }));
        for (let task = 0; task < tasks; task++) await window.scheduler.yield();
        client.close();
        all.push(...(await Promise.all([first, outcome(client.init(options))])));
      }
      await client.registerTool({ name: 'fresh', description: 'Of the last start', execute() {} });
      return all;
    },
    { backendWsUrl: proxy.wsUrl, token },
  );
  expect(new Set(outcomes)).toEqual(new Set(['done']));
  await reaches(page, 'connected');
  expect(await (await proxy.connect(token)).json('list_browser_tabs')).toMatchObject([{ tools: ['fresh'] }]);

  const alone = await page.evaluate(() => {
    window.client.close();
    const started = window.client.init().catch((error) => error.message);
    window.client.close();
    return started;
  });
  expect(alone).toBe('The client was closed.');
});

test('a tab with an expired or forged token leaves the others signed in', async ({ plain, app, devProxy: proxy }) => {
  const url = app();
  const { page, agent } = await signedIn(plain, url, proxy);
  await page.evaluate(() => {
    const execute = () => new Promise((resolve) => (window.finish = resolve));
    return window.client.registerTool({ name: 'slow', description: 'Waits', execute });
  });
  const open = (token) => openApp(plain, url, { backendWsUrl: proxy.wsUrl, token });
  const running = agent.call('slow');
  await page.waitForFunction(() => window.finish);
  await reaches(await open(await proxy.token('ada', '--expires-in', '0')), 'connected');
  await page.evaluate(() => window.finish('Unharmed'));
  expect((await running).text).toBe('Unharmed');

  await open(await proxy.token('ada', '--jwt-secret', 'not the secret that this proxy has'));
  await eventually(() => page.evaluate(() => window.client.diagnostics.log.slice(-2))).toEqual([
    'Proxy: connecting',
    'Proxy: connected',
  ]);
  expect(await agent.json('list_browser_tabs')).toHaveLength(3);
});
