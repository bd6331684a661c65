// Tabs, tools, calls and events each belong to one user.
import { restoreDatabases } from '../stored/databases.js';
import { RELEASES } from '../stored/releases.js';
import { eventually, expect, openApp, reaches, test as base } from './fixtures.js';

const test = base.extend({
  /** Each user's token, and an MCP client that holds it. */
  users: async ({ devProxy }, use) => {
    const user = async (name) => {
      const token = await devProxy.token(name);
      return { token, agent: await devProxy.connect(token) };
    };
    await use({ ada: await user('ada'), bo: await user('bo') });
  },
  openTab: ({ plain, app, devProxy }, use) =>
    use(async (options) => {
      const page = await openApp(plain, app(), { backendWsUrl: devProxy.wsUrl, ...options });
      if (options?.token) await reaches(page, 'connected');
      return page;
    }),
});

/** Gives the page a tool and an event of that name. */
const leave = (page, name) =>
  page.evaluate(async (own) => {
    await window.client.registerTool({ name: own, description: own, execute: () => own });
    await window.client.storeEvent({ type: 'custom', path: own });
  }, name);
const setToken = (page, ...args) => page.evaluate((given) => window.client.setAuthToken(...given), args);
const pathsIn = async (page) => (await page.evaluate(() => window.client.getEvents())).map(({ path }) => path);
const workersOf = async ({ agent }) => (await agent.json('client_status')).workers;

/** All that a user's agent can find. */
async function seenBy({ agent }) {
  if ((await workersOf({ agent })) === 0) return 'nothing';
  const read = async (name) =>
    JSON.parse(await agent.call(name).then(({ isError, text }) => (isError ? 'null' : text)));
  return {
    tools: (await agent.toolNames()).filter((name) => !name.includes('_')).sort(),
    events: (await read('get_user_events'))?.events.map(({ path }) => path),
    tabs: (await read('list_browser_tabs'))?.length,
  };
}

for (const [first, second] of [
  ['shared', 'shared'],
  ['service', 'service'],
  ['shared', 'service'],
]) {
  test(`a second user gets nothing of a tab that the first left open (${first} and ${second} worker)`, async ({
    openTab,
    users: { ada, bo },
  }) => {
    const adas = await openTab({ token: ada.token, worker: first });
    await leave(adas, 'adas');
    const bos = await openTab({ token: bo.token, worker: second });
    await leave(bos, 'bos');
    await reaches(adas, 'unauthenticated');
    await leave(adas, 'late');
    await eventually(() => seenBy(ada)).toBe('nothing');
    expect(await seenBy(bo)).toEqual({ tools: ['bos'], events: ['bos'], tabs: 1 });
    const tabId = await adas.evaluate(() => window.client.tabId);
    for (const input of [{}, { tabId }]) expect((await bo.agent.call('adas', input)).text).toContain('No open tab');
    expect(await pathsIn(bos)).toEqual(['bos']);
    await expect(adas.evaluate(() => window.client.request('ping', {}, 300))).rejects.toThrow();

    await setToken(adas, ada.token);
    await eventually(() => seenBy(ada)).toEqual({ tools: ['adas', 'late'], events: ['late', 'adas'], tabs: 1 });
    await eventually(() => seenBy(bo)).toBe('nothing');
  });
}

test('two kinds of worker give each event once, and init({token: null}) signs out of both', async ({
  openTab,
  users: { ada },
}) => {
  const shared = await openTab({ token: ada.token, worker: 'shared' });
  await openTab({ token: ada.token, worker: 'service' });
  await leave(shared, 'once');
  await shared.evaluate(() => window.client.storeEvent({ type: 'navigation', path: 'moved' }));
  expect(await workersOf(ada)).toBe(2);
  expect(await seenBy(ada)).toEqual({ tools: ['once'], events: ['moved', 'once'], tabs: 2 });
  expect((await ada.agent.json('get_navigation_history')).navigationHistory).toHaveLength(1);

  const signedOut = await openTab({ token: null, worker: 'shared' });
  await eventually(() => seenBy(ada)).toBe('nothing');
  for (const page of [shared, signedOut]) expect(await pathsIn(page)).toEqual([]);
});

test('a change of user in one page aborts its calls, and keeps back what was registered for the earlier one', async ({
  openTab,
  users: { ada, bo },
}) => {
  const page = await openTab();
  await leave(page, 'early');
  await setToken(page, ada.token);
  await leave(page, 'adas');
  await page.evaluate(() => {
    const execute = (_, { signal }) => new Promise(() => (window.signal = signal));
    return window.client.registerTool({ name: 'slow', description: 'Hangs.', execute });
  });
  await eventually(() => seenBy(ada)).toEqual({ tools: ['adas', 'early', 'slow'], events: ['adas', 'early'], tabs: 1 });
  const slow = ada.agent.call('slow');
  await eventually(() => page.evaluate(() => window.signal?.aborted)).toBe(false);

  await setToken(page, bo.token);
  expect((await slow).text).toContain('The outcome is unknown');
  expect(await page.evaluate(() => window.signal.aborted)).toBe(true);
  await eventually(() => seenBy(bo)).toEqual({ tools: ['early'], events: [], tabs: 1 });
  expect(await page.evaluate(() => window.client.diagnostics.log.join())).toContain('for the new user: adas, slow');

  await leave(page, 'bos');
  await setToken(page, null);
  expect(await pathsIn(page)).toEqual([]);
  await page.evaluate(() => window.client.clearEvents());
  await setToken(page, bo.token);
  expect(await pathsIn(page)).toEqual([]);
  await setToken(page, ada.token);
  expect(await pathsIn(page)).toEqual(['adas', 'early']);
});

test('a tab with no token of its own joins whoever is signed in, and stays theirs', async ({
  openTab,
  users: { ada, bo },
}) => {
  const [before, adas] = [await openTab(), await openTab({ token: ada.token })];
  const after = await openTab();
  await reaches(before, 'connected');
  await leave(before, 'before');
  await leave(after, 'after');
  expect(await seenBy(ada)).toEqual({ tools: ['after', 'before'], events: ['after', 'before'], tabs: 3 });
  await setToken(adas, null);
  await openTab({ token: bo.token });
  expect(await seenBy(bo)).toEqual({ tools: [], events: [], tabs: 1 });
});

test('an expired token hands nothing to the next user', async ({ openTab, devProxy, users: { bo } }) => {
  const adas = await openTab({ token: await devProxy.token('ada', '--expires-in', '5') });
  await leave(adas, 'adas');
  await reaches(adas, 'unauthenticated');
  await leave(await openTab(), 'expired');
  const signInPage = await openTab();
  expect(await pathsIn(signInPage)).not.toContain('adas');
  await setToken(signInPage, bo.token);
  await eventually(() => seenBy(bo)).toEqual({ tools: [], events: [], tabs: 1 });
});

const meanwhile = {
  'a sign-out': (page) => setToken(page, null),
  "another user's sign-in": (page, bo) => setToken(page, bo.token),
  'a sign-out that clears the storage': (page) =>
    setToken(page, null).then(() => page.evaluate(() => localStorage.clear())),
};

for (const [name, happen] of Object.entries(meanwhile)) {
  test(`a page back from the back/forward cache after ${name} has lost its token`, async ({
    launch,
    app,
    devProxy,
    users: { ada, bo },
  }) => {
    const browser = await launch({ extension: null, installHost: false, cachesPages: true });
    const page = await openApp(browser, app(), { backendWsUrl: devProxy.wsUrl, token: ada.token });
    await leave(page, 'adas');
    // Playwright cannot follow a page into the cache, so the page reports by itself.
    await page.evaluate(() => {
      const channel = () => new BroadcastChannel('back');
      const report = ({ detail }) => detail.state === 'unauthenticated' && channel().postMessage(detail.state);
      addEventListener('pageshow', () => window.client.addEventListener('statuschange', report));
    });
    await reaches(page, 'connected');
    await page.goto(app({ path: '/next' }));
    const other = await openApp(browser, app(), { backendWsUrl: devProxy.wsUrl });
    await happen(other, bo);
    await other.evaluate(() => {
      window.client.close();
      new BroadcastChannel('back').onmessage = ({ data }) => (window.heard = data);
    });
    await page.evaluate(() => void setTimeout(() => history.back()));
    await eventually(() => other.evaluate(() => window.heard)).toBe('unauthenticated');
    await eventually(async () => [await seenBy(ada), await seenBy(bo)]).toEqual(['nothing', 'nothing']);
  });
}

test('a token that is no JWT is a user of its own, unless the page names its holder', async ({ plain, app }) => {
  const page = await openApp(plain, app(), { token: 'first', user: 'Åda' });
  await leave(page, 'named');
  await setToken(page, 'second', { user: 'Åda' });
  expect(await pathsIn(page)).toEqual(['named']);
  await setToken(page, 'third');
  expect(await pathsIn(page)).toEqual([]);
});

for (const release of RELEASES) {
  test(`the events of ${release.version} open whole, for the first user who signs in`, async ({
    plain,
    app,
    openTab,
    users: { ada, bo },
  }) => {
    const dump = release.databases('sdk.json');
    const { records } = dump['mcp-fe-events'].stores.events;
    const stored = Object.values(records).toReversed();
    records.damaged = { id: 'damaged', type: 'click', timestamp: Date.now(), path: 7 };
    await (await plain.open(app())).evaluate(restoreDatabases, dump);

    const page = await openTab();
    expect(await page.evaluate(() => window.client.getEvents())).toEqual(stored);
    expect(await page.evaluate(() => window.client.diagnostics.log.join())).toContain('event is damaged');
    await setToken(page, 'refused');
    await eventually(() => page.evaluate(() => window.client.getConnectionStatus().error)).toContain('not a JWT');
    await setToken(page, ada.token);
    expect(await page.evaluate(() => window.client.getEvents())).toEqual(stored);
    await reaches(page, 'connected');
    expect((await ada.agent.json('get_user_events')).events).toEqual(stored);
    expect((await ada.agent.json('get_user_events', { path: stored[0].path })).events).toContainEqual(stored[0]);

    await setToken(page, null);
    expect(await pathsIn(page)).toEqual([]);
    await setToken(page, bo.token);
    await eventually(() => seenBy(bo)).toMatchObject({ events: [] });
    await setToken(page, ada.token);
    expect(await page.evaluate(() => window.client.getEvents())).toEqual(stored);
  });
}
