// The proxy alone, with scripted workers.
import { generateKeyPairSync, sign } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { eventually, expect, test } from './fixtures.js';
import { dial, hs256, inSeconds, jwt, post, worker } from './scripted.js';

const verdict = async (proxy, token) => {
  const response = await post(proxy, token);
  return response.ok ? 'accepted' : `${response.status} ${await response.text()}`;
};

test("a client sees its own user's workers as one, in either framing, and no one else's", async ({
  devProxy: proxy,
}) => {
  const [ada, bo] = [await proxy.token('ada'), await proxy.token('bo')];
  const offers = (name, timestamp) => ({
    [`only_${name}`]: name,
    where: name,
    list_browser_tabs: [{ tabId: name }],
    get_user_events: { events: [{ timestamp }] },
  });
  const laptop = await worker(proxy, ada, offers('laptop', 2));
  const phone = await worker(proxy, ada, offers('phone', 1), { mcpFe: true });
  await worker(proxy, bo, offers('bo', 3));
  expect([laptop.greeting.type, phone.greeting]).toEqual(['auth_ok', { type: 'AUTH_OK' }]);

  const agent = await proxy.connect(ada);
  expect((await agent.toolNames()).sort()).toEqual([
    'client_status',
    'get_user_events',
    'list_browser_tabs',
    'no_schema',
    'only_laptop',
    'only_phone',
    'where',
  ]);
  expect(await agent.json('list_browser_tabs')).toEqual([{ tabId: 'phone' }, { tabId: 'laptop' }]);
  expect(await agent.json('get_user_events')).toEqual({ events: [{ timestamp: 2 }, { timestamp: 1 }] });
  expect(await agent.json('only_laptop')).toBe('laptop');
  expect(await agent.json('only_bo')).toBe(null);
  expect(await agent.json('where', { tabId: 'laptop' })).toBe('laptop');
  expect(await agent.json('where', { tabId: 'bo' })).toBe('phone');
  laptop.say({ type: 'mcp_notification', method: 'notifications/tabmux/focused' });
  await eventually(() => agent.json('where')).toBe('laptop');
});

test('serves the 2026 revision, with its change notices', async ({ devProxy: proxy }) => {
  const token = await proxy.token('ada');
  const ask = (method, params) =>
    post(proxy, token, {
      method,
      headers: { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method },
      params: {
        ...params,
        _meta: {
          'io.modelcontextprotocol/protocolVersion': '2026-07-28',
          'io.modelcontextprotocol/clientCapabilities': {},
        },
      },
    });
  expect((await (await ask('tools/list')).json()).result).toMatchObject({
    cacheScope: 'private',
    tools: [{ name: 'client_status' }],
  });
  const stream = await ask('subscriptions/listen', { notifications: { toolsListChanged: true } });
  let heard = '';
  stream.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (heard += text) }))
    .catch(() => {});
  const socket = await worker(proxy, token);
  await eventually(
    () => (socket.say({ type: 'mcp_notification', method: 'notifications/tools/list_changed' }), heard),
  ).toContain('tools/list_changed');
});

test('refuses each kind of bad token, and says why', async ({ startProxy }) => {
  const secret = 'a fictional secret of more than 32 bytes';
  const settings = ['--jwt-secret', secret, '--issuer', 'shop', '--audience', 'mcp'];
  const proxy = await startProxy(...settings);
  const good = { sub: 'ada', exp: inSeconds(600), iss: 'shop', aud: 'mcp' };
  const cases = [
    [await proxy.token('ada', ...settings), 'accepted'],
    [hs256(secret, good), 'accepted'],
    [undefined, '401 Send a token'],
    [jwt({ alg: 'none' }, good, () => Buffer.alloc(0)), '401'],
    [hs256(`not ${secret}`, good), 'signature is not valid'],
    [hs256(secret, { ...good, exp: inSeconds(-1) }), 'expired'],
    [hs256(secret, { ...good, exp: undefined }), '`exp`'],
    [hs256(secret, { ...good, nbf: inSeconds(300) }), 'not valid yet'],
    [hs256(secret, { ...good, sub: '' }), '`sub`'],
    [hs256(secret, { ...good, iss: 'other' }), '--issuer'],
    [hs256(secret, { ...good, aud: undefined }), '`aud`'],
  ];
  for (const [token, expected] of cases) expect(await verdict(proxy, token)).toContain(expected);
  expect((await fetch(`http://${proxy.host}/health`)).status).toBe(200);

  const rude = await dial(proxy);
  rude.say({ type: 'mcp_request', id: 1, method: 'ping' });
  expect(await rude.closed).toMatch(/^4001 /);
  expect(await (await worker(proxy, 'wrong', {}, { mcpFe: true })).greeting).toEqual({
    type: 'AUTH_ERROR',
    message: 'The token is not a JWT.',
  });
});

test('the development secret is private, and reads the same however an editor saves it', async ({
  home,
  startProxy,
}) => {
  const { stdout } = await home.cli('proxy', 'token', 'ada');
  const file = join(home.dir, 'proxy-secret');
  expect(statSync(file).mode & 0o077).toBe(0);
  writeFileSync(file, `\ufeff${readFileSync(file, 'utf8').trim()}\r\n\r\n`);
  expect(await verdict(await startProxy(), stdout.trim())).toBe('accepted');
  expect((await home.cli('proxy', '--jwt-secret', 'short')).stderr).toContain('32 bytes');
});

test('expiry ends open connections, unless a new token came first', async ({ home, devProxy: proxy }) => {
  const secret = readFileSync(join(home.dir, 'proxy-secret'), 'utf8').trim();
  const [short, long] = [4, 600].map((seconds) => hs256(secret, { sub: 'ada', exp: inSeconds(seconds) }));
  const renewed = await worker(proxy, short, { alive: true });
  renewed.say({ type: 'auth', token: long });
  const lapsing = await worker(proxy, short);
  const notices = await fetch(proxy.mcpUrl, { headers: { authorization: `Bearer ${short}` } });
  expect(await lapsing.closed).toBe('4001 The token has expired.');
  expect([notices.status, typeof (await notices.text())]).toEqual([200, 'string']);
  expect(await (await proxy.connect(long)).json('alive')).toBe(true);
});

test('checks tokens against a JWKS', async ({ startProxy, site }) => {
  const pairs = {
    RS256: generateKeyPairSync('rsa', { modulusLength: 2048 }),
    ES256: generateKeyPairSync('ec', { namedCurve: 'P-256' }),
    EdDSA: generateKeyPairSync('ed25519'),
  };
  const keys = Object.entries(pairs).map(([kid, { publicKey }]) => ({ kid, ...publicKey.export({ format: 'jwk' }) }));
  site.file(
    '/jwks',
    'application/json',
    JSON.stringify({ keys: [{ kty: 'oct', kid: 'HS256', k: 'c2hhcmVk' }, { kty: 'later' }, ...keys] }),
  );
  const proxy = await startProxy('--jwks-url', `http://127.0.0.1:${site.port}/jwks`, '--audience', 'mcp');
  const claims = { sub: 'ada', aud: 'mcp', exp: inSeconds(600) };
  for (const [alg, { privateKey: key }] of Object.entries(pairs)) {
    const signer = (text) =>
      sign(alg === 'EdDSA' ? null : 'sha256', Buffer.from(text), { key, dsaEncoding: 'ieee-p1363' });
    expect(await verdict(proxy, jwt({ alg, kid: alg }, claims, signer))).toBe('accepted');
    expect(await verdict(proxy, jwt({ alg, kid: 'retired' }, claims, signer))).toContain('key is unknown');
    expect(await verdict(proxy, jwt({ alg, kid: alg }, { ...claims, aud: undefined }, signer))).toContain('`aud`');
  }
  for (const kid of ['HS256', 'RS256']) expect(await verdict(proxy, hs256('shared', claims, { kid }))).toMatch(/^401/);
});

test('follows a rotation of the JWKS', async ({ startProxy, site }) => {
  const publish = (kid) => {
    const { publicKey, privateKey } = generateKeyPairSync('ed25519');
    site.file('/jwks', 'application/json', JSON.stringify({ keys: [{ kid, ...publicKey.export({ format: 'jwk' }) }] }));
    return jwt({ alg: 'EdDSA', kid }, { sub: 'ada', aud: 'mcp', exp: inSeconds(600) }, (text) =>
      sign(null, Buffer.from(text), privateKey),
    );
  };
  const earlier = publish('earlier');
  const proxy = await startProxy('--jwks-url', `http://127.0.0.1:${site.port}/jwks`, '--audience', 'mcp');
  expect(await verdict(proxy, earlier)).toBe('accepted');
  const later = publish('later');
  // The proxy reads the keys again at most every 10 s.
  await expect.poll(() => verdict(proxy, later), { timeout: 30_000 }).toBe('accepted');
  expect(await verdict(proxy, earlier)).toContain('key is unknown');
});

test('lets in only the listed origins', async ({ startProxy }) => {
  const proxy = await startProxy('--allow-origin', 'https://shop.example');
  const token = await proxy.token('ada');
  await dial(proxy, { origin: 'https://shop.example' });
  await expect(dial(proxy, { origin: 'http://localhost:5173' })).rejects.toThrow('403');
  expect((await post(proxy, token, { headers: { origin: 'https://other.example' } })).status).toBe(403);
});

test('bounds message size, rate and workers for each user', async ({ startProxy }) => {
  const proxy = await startProxy('--max-message', '20000', '--max-rate', '5', '--max-per-user', '2');
  const token = await proxy.token('ada');
  const [big, fast, third] = [await worker(proxy, token), await worker(proxy, token), await dial(proxy)];
  third.say({ type: 'auth', token });
  expect(await third.closed).toBe('1013 This user already has 2 workers.');
  big.send('x'.repeat(20_001));
  expect(await big.closed).toMatch(/^1009 .*20000 bytes/);
  for (let count = 0; count < 50; count++) fast.say({ type: 'ping' });
  expect(await fast.closed).toMatch(/^1008 .*5 messages a second/);
  expect((await post(proxy, token, { params: { cursor: 'x'.repeat(20_001) } })).status).toBe(413);
  await eventually(async () => (await post(proxy, token)).status).toBe(429);
  expect(await verdict(proxy, await proxy.token('bo'))).toBe('accepted');
});

test('of the connections that have shown no token, the oldest makes room', async ({ startProxy }) => {
  const proxy = await startProxy('--max-unauthenticated', '1');
  const token = await proxy.token('ada');
  await worker(proxy, token, { alive: true });
  const stranger = await dial(proxy);
  expect((await worker(proxy, token)).greeting.type).toBe('auth_ok');
  expect(await stranger.closed).toMatch(/^1006/);
  expect(await (await post(proxy, token)).text()).toContain('alive');
});

test('a worker that fails or has gone silent is named, and not taken for an empty one', async ({ devProxy: proxy }) => {
  const token = await proxy.token('ada');
  await worker(proxy, token, { get_user_events: { events: [{ timestamp: 1 }] } });
  const asleep = await worker(proxy, token);
  const agent = await proxy.connect(token);
  asleep.pause();
  const { content } = await agent.call('get_user_events');
  expect(content.map(({ text }) => text)).toEqual([
    '{"events":[{"timestamp":1}]}',
    expect.stringContaining('covers 1 of 2 browsers'),
  ]);
  await eventually(async () => (await agent.toolNames(), agent.json('client_status'))).toMatchObject({ workers: 1 });
  asleep.terminate();
});

test('a device that reconnects does not take the calls from the one in use', async ({ devProxy: proxy }) => {
  const token = await proxy.token('ada');
  await worker(proxy, token, { where: 'laptop' });
  const phone = await worker(proxy, token, { where: 'phone' });
  phone.say({ type: 'mcp_notification', method: 'notifications/tabmux/focused', params: { agoMs: 3_600_000 } });
  const agent = await proxy.connect(token);
  await eventually(() => agent.json('where')).toBe('laptop');
});

test('a JWKS needs an audience', async ({ home }) => {
  const refusal = await home.cli('proxy', '--jwks-url', 'https://id.example/jwks');
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining('--audience') });
});

test('a token in the URL counts only if the operator asks for that', async ({ startProxy }) => {
  const ask = async (proxy) => post({ mcpUrl: `${proxy.mcpUrl}?token=${await proxy.token('ada')}` }, '');
  const refusal = await ask(await startProxy());
  expect([refusal.status, await refusal.text()]).toEqual([401, expect.stringContaining('--allow-token-in-url')]);
  expect((await ask(await startProxy('--allow-token-in-url'))).status).toBe(200);
});

test("a worker that changes user is told to stop the earlier one's calls", async ({ devProxy: proxy }) => {
  const [ada, socket, heard] = [await proxy.token('ada'), await dial(proxy), []];
  socket.on('message', (data) => heard.push(JSON.parse(data))).say({ type: 'auth', token: ada });
  await eventually(() => heard).toHaveLength(1);
  const call = (await proxy.connect(ada)).call('get_user_events');
  await eventually(() => heard).toHaveLength(2);
  socket.say({ type: 'auth', token: await proxy.token('bo') });
  expect((await call).text).toContain('The outcome is unknown');
  await eventually(() => heard[2]).toMatchObject({
    method: 'notifications/cancelled',
    params: { requestId: heard[1].id },
  });
});

test('tools whose names differ only in dots can each be called', async ({ devProxy: proxy }) => {
  const token = await proxy.token('ada');
  const own = [
    ['a_b', 'c.d_e'],
    ['a.b', 'c_d.e', 'client.status', 'only.one'],
  ];
  for (const names of own) await worker(proxy, token, Object.fromEntries(names.map((name) => [name, name])));
  const agent = await proxy.connect(token);
  const listed = (await agent.toolNames()).filter((name) => !['client_status', 'no_schema'].includes(name));
  expect((await Promise.all(listed.map((name) => agent.json(name)))).sort()).toEqual(own.flat().sort());
  expect([await agent.json('a_b'), await agent.json('only_one'), await agent.json('c_d_e')]).toEqual([
    'a_b',
    'only.one',
    null,
  ]);
});

test('a client is told to wait out a restart, and then that it may have missed changes', async ({
  devProxy: proxy,
}) => {
  const token = await proxy.token('ada');
  const agent = await proxy.connect(token);
  const socket = await worker(proxy, token);
  const change = () => socket.say({ type: 'mcp_notification', method: 'notifications/tools/list_changed' });
  await eventually(() => (change(), agent.listChanges)).toBeGreaterThan(0);
  const stream = await fetch(proxy.mcpUrl, { headers: { authorization: `Bearer ${token}` } });
  const { value: opening } = await stream.body.pipeThrough(new TextDecoderStream()).getReader().read();
  expect(opening).toMatch(/^retry: ?10000\n\n/);
  const lost = new Promise((resolve) => (agent.mcp.onerror = resolve));
  await proxy.kill();
  await lost;
  const before = agent.listChanges;
  await proxy.start();
  await eventually(() => agent.listChanges).toBeGreaterThan(before);
});

test('with an issuer, the official client finds where to sign in', async ({ startProxy, devProxy }) => {
  const issuer = 'https://id.example/shop';
  const proxy = await startProxy('--issuer', issuer);
  const { resourceMetadataUrl } = extractWWWAuthenticateParams(await post(proxy));
  for (const options of [{ resourceMetadataUrl }, {}]) {
    const metadata = await discoverOAuthProtectedResourceMetadata(proxy.mcpUrl, options);
    expect(metadata).toMatchObject({ resource: proxy.mcpUrl, authorization_servers: [issuer] });
  }
  const challenge = async (...request) => (await post(...request)).headers.get('www-authenticate');
  const headers = { 'x-forwarded-host': 'shop.example', 'x-forwarded-proto': 'https' };
  const place = 'resource_metadata="https://shop.example/.well-known/oauth-protected-resource';
  expect(await challenge(proxy, 'wrong', { headers })).toBe(`Bearer error="invalid_token", ${place}/mcp"`);
  const mounted = await startProxy('--issuer', issuer, '--public-url', 'https://shop.example/agents/mcp');
  expect(await challenge(mounted)).toBe(`Bearer ${place}/agents/mcp"`);

  expect(await challenge(devProxy)).toBe('Bearer');
  expect((await fetch(`http://${devProxy.host}/.well-known/oauth-protected-resource`)).status).toBe(404);
});
