// Several proxies on one bus, with scripted workers.
import { connect } from 'node:net';
import { eventually, expect, test } from './fixtures.js';
import { dial, post, worker } from './scripted.js';

const never = () => new Promise(() => {});
const calls = (socket, name) => socket.heard.filter(({ params }) => params?.name === name);
const cancelled = (socket) => socket.heard.filter(({ method }) => method === 'notifications/cancelled');

/** A tool that answers once `open()` is called. */
function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { tool: () => opened, open: () => open('opened') };
}

/** Waits until the client's notification stream is open, by changing the worker's tools until it hears. */
const hears = (agent, socket) => {
  const before = agent.listChanges;
  const change = () => socket.say({ type: 'mcp_notification', method: 'notifications/tools/list_changed' });
  return eventually(() => (change(), agent.listChanges)).toBeGreaterThan(before);
};

test('workers on two proxies serve a client on a third: lists, notices, focus and large messages', async ({
  cluster,
}) => {
  const [a, b, c] = cluster.proxies;
  const token = await a.token('ada');
  const offers = (name) => ({ [`only_${name}`]: name, where: name, list_browser_tabs: [{ tabId: name }] });
  const answers = { ...offers('laptop'), echo: ({ text }) => text };
  const laptop = await worker(a, token, answers);
  const phone = await worker(b, token, offers('phone'));
  const agent = await c.connect(token);
  expect(await agent.toolNames()).toEqual(expect.arrayContaining(['only_laptop', 'only_phone']));
  expect(await agent.json('list_browser_tabs')).toEqual([{ tabId: 'phone' }, { tabId: 'laptop' }]);
  expect([await agent.json('where'), await agent.json('where', { tabId: 'laptop' })]).toEqual(['phone', 'laptop']);
  laptop.say({ type: 'mcp_notification', method: 'notifications/tabmux/focused' });
  await eventually(() => agent.json('where')).toBe('laptop');

  const texts = ['é😀'.repeat(400_000), 'x'.repeat(1_048_500)];
  const echoes = await Promise.all(texts.map((text) => agent.json('echo', { text })));
  expect(echoes.map((echo, index) => echo === texts[index])).toEqual([true, true]);

  answers['added.later'] = 'here';
  await hears(agent, laptop);
  expect(await agent.json('added_later')).toBe('here');
  const before = agent.listChanges;
  phone.close();
  await eventually(() => agent.json('client_status')).toEqual({ connected: true, workers: 1 });
  await eventually(() => agent.listChanges).toBeGreaterThan(before);
});

test('a cancellation reaches the worker through whichever proxy it comes', async ({ cluster: { proxies } }) => {
  const [ada, bo] = [await proxies[0].token('ada'), await proxies[0].token('bo')];
  const socket = await worker(proxies[0], ada, { hang: never });
  const headers = { 'mcp-session-id': 'mine' };
  const cancel = (proxy, token, requestId, more) =>
    post(proxy, token, { headers, method: 'notifications/cancelled', params: { requestId }, ...more });
  for (const [id, proxy] of proxies.entries()) {
    const call = post(proxies[1], ada, { headers, id, method: 'tools/call', params: { name: 'hang' } });
    await eventually(() => calls(socket, 'hang')).toHaveLength(id + 1);
    await cancel(proxy, bo, id);
    await cancel(proxy, ada, id, { headers: { 'mcp-session-id': 'another' } });
    await post(proxy, ada);
    expect(cancelled(socket)).toHaveLength(id);
    await cancel(proxy, ada, id);
    expect((await call).status).toBe(202);
    await eventually(() => cancelled(socket)[id]?.params.requestId).toBe(calls(socket, 'hang')[id].id);
  }
});

test("a sub is only data, and another site's user of the same name is a stranger", async ({ cluster, startProxy }) => {
  const [a, b] = cluster.proxies;
  // One who listens to all makes NATS stop saying that nobody does.
  const spy = connect(cluster.nats.port, '127.0.0.1');
  let seen = '';
  spy.on('data', (bytes) => (seen += bytes)).write('CONNECT {"verbose":false}\r\nSUB > 1\r\nPING\r\n');
  await eventually(() => seen).toContain('PONG');

  const subs = ['ada', 'Ada', '*', '>', 'ada.>', 'a b\r\nPUB x 0', 'é'.repeat(3000)];
  const check = async (sub, index) => {
    const token = await a.token(sub);
    await worker(a, token, { whose: index });
    const agent = await b.connect(token);
    await eventually(() => agent.json('client_status')).toEqual({ connected: true, workers: 1 });
    expect(await agent.json('whose')).toBe(index);
  };
  await Promise.all(subs.map(check));
  const secret = ['--jwt-secret', 'the secret of quite another web site'];
  const other = await startProxy('--nats', cluster.nats.url, ...secret);
  const stranger = await other.connect(await other.token('ada', ...secret));
  expect(await stranger.json('client_status')).toEqual({ connected: false, workers: 0 });
  expect(seen.match(/^MSG \S+/gm).filter((line) => !/^MSG tabmux\.v1\.[\w.]{1,60}$/.test(line))).toEqual([]);
  spy.destroy();
});

test('when a proxy dies or hangs, the calls to it end, those from it stop, and none runs late', async ({ cluster }) => {
  const [a, b, c] = cluster.proxies;
  const token = await a.token('ada');
  const socket = await worker(a, token, { hang: never, late: 'ran' });
  const [doomed, agent] = [await b.connect(token), await c.connect(token)];
  const orphan = doomed.call('hang').catch(() => 'lost');
  await eventually(() => calls(socket, 'hang')).toHaveLength(1);
  await b.kill();
  await eventually(() => cancelled(socket)).toHaveLength(1);
  expect(await orphan).toBe('lost');

  await agent.toolNames();
  a.process.kill('SIGSTOP');
  expect((await agent.call('late')).text).toContain('The outcome is unknown');
  expect((await agent.call('late')).text).toMatch(/cannot be reached.*did not run/);
  a.process.kill('SIGCONT');
  await eventually(() => agent.toolNames()).toContain('late');
  expect(calls(socket, 'late')).toEqual([]);

  const cut = agent.call('hang');
  await eventually(() => calls(socket, 'hang')).toHaveLength(2);
  await a.kill();
  expect((await cut).text).toContain('The outcome is unknown');
  expect(await agent.json('client_status')).toEqual({ connected: false, workers: 0 });
});

test('/health says when the bus is lost, local calls go on, and all returns with it', async ({ cluster }) => {
  const [a, b] = cluster.proxies;
  const token = await a.token('ada');
  const socket = await worker(a, token, { hang: never, hello: 'hi' });
  const [near, far] = [await a.connect(token), await b.connect(token)];
  expect(await b.health()).toEqual({ code: 200, status: 'ok', bus: 'connected' });
  const cut = far.call('hang');
  await eventually(() => calls(socket, 'hang')).toHaveLength(1);

  await cluster.nats.stop();
  expect((await cut).text).toContain('The outcome is unknown');
  await eventually(() => cancelled(socket)).toHaveLength(1);
  await eventually(() => b.health()).toEqual({ code: 503, status: 'degraded', bus: 'lost' });
  expect((await far.call('hello')).text).toMatch(/cannot be reached.*did not run/);
  expect(await near.json('hello')).toBe('hi');

  await cluster.nats.start();
  await eventually(async () => (await far.call('hello')).text).toBe('"hi"');
  await hears(far, socket);
  expect([calls(socket, 'hang').length, (await b.health()).code]).toEqual([1, 200]);
});

test('proxies on different servers of a NATS cluster serve each other, and outlive one', async ({
  startNats,
  startProxy,
}) => {
  const member = (...args) => startNats(['--cluster_name', 'bus', '--cluster', 'nats://127.0.0.1:-1', ...args]);
  const first = await member();
  const routes = ['--routes', `nats://127.0.0.1:${first.routePort}`];
  const [second, third] = [await member(...routes), await member(...routes)];
  const [holder, asker] = [await startProxy('--nats', second.url), await startProxy('--nats', third.url)];
  const token = await holder.token('ada');
  await worker(holder, token, { echo: ({ text }) => text });
  const [agent, text] = [await asker.connect(token), 'x'.repeat(2_000_000)];
  const echoes = async () => (await agent.call('echo', { text })).text === JSON.stringify(text);
  await eventually(echoes).toBe(true);
  await second.stop();
  await eventually(echoes).toBe(true);
});

test('SIGTERM lets calls finish, and later ones wait for the worker to move', async ({ cluster }) => {
  const [a, b, c] = cluster.proxies;
  const [token, slow] = [await a.token('ada'), gate()];
  const socket = await worker(a, token, { slow: slow.tool, where: 'a' });
  const [near, far] = [await a.connect(token), await b.connect(token)];
  const running = [near.json('slow'), far.json('slow')];
  await eventually(() => calls(socket, 'slow')).toHaveLength(2);

  const exited = a.kill('SIGTERM');
  await eventually(() => a.health()).toMatchObject({ code: 503, status: 'draining' });
  await expect(dial(a)).rejects.toThrow('503');
  expect(await far.json('where')).toBe('a');
  slow.open();
  expect([await Promise.all(running), await socket.closed]).toEqual([
    ['opened', 'opened'],
    expect.stringMatching(/^1012/),
  ]);

  const meanwhile = [far.json('where'), post(c, token).then((response) => response.text())];
  await c.health();
  await worker(b, token, { where: 'b' });
  expect([...(await Promise.all(meanwhile)), await exited]).toEqual(['b', expect.stringContaining('where'), 0]);
});

test('a lone proxy drains too', async ({ devProxy: proxy }) => {
  const [token, slow] = [await proxy.token('ada'), gate()];
  const socket = await worker(proxy, token, { slow: slow.tool });
  const running = (await proxy.connect(token)).json('slow');
  await eventually(() => calls(socket, 'slow')).toHaveLength(1);
  const exited = proxy.kill('SIGTERM');
  await eventually(() => proxy.health()).toEqual({ code: 503, status: 'draining' });
  slow.open();
  expect([await running, await socket.closed, await exited]).toEqual(['opened', expect.stringMatching(/^1012/), 0]);
});
