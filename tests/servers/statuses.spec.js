// What HTTP statuses say of a call, of a session and of a server.
import { configure, eventually, expect, expectPlain, run, test } from './fixtures.js';
import { Scripted, error, serve } from './scripted.js';

const REFUSALS = [
  [{ status: 429, headers: { 'retry-after': '7' } }, /limiting requests.*7 s.*did not run/, 'unavailable'],
  [
    { status: 429, body: error({ code: -32000, message: 'Slow down' }) },
    /limiting requests.*Slow down.*did not run/,
    'unavailable',
  ],
  [
    { status: 403, body: 'Not for key s3cret-s3cret-s3cret' },
    /HTTP 403 Forbidden: Not for key REDACTED.*did not run/,
    'unavailable',
  ],
  [{ status: 302, headers: { location: '/login' } }, /has moved.*did not run/, 'unavailable'],
  [
    { status: 400, body: error({ code: -32602, message: 'No such field' }, 'null') },
    /No such field/,
    'invalidArguments',
  ],
  [
    { status: 502, body: '<html>Bad gateway</html>' },
    /HTTP 502 Bad Gateway\. The outcome is unknown/,
    'outcomeUnknown',
  ],
];
const EMPTY_SUCCESSES = [
  [{ status: 200, body: '<html>Welcome</html>' }, /a web page/, 'outcomeUnknown'],
  [{ status: 202 }, /is empty/, 'outcomeUnknown'],
  [{ status: 200, body: '{"jsonrpc":"2.0","id":999,"result":{}}' }, /id of another request/, 'outcomeUnknown'],
  [
    { status: 200, headers: { 'content-type': 'text/event-stream' }, body: ': bye' },
    /closed the connection/,
    'outcomeUnknown',
  ],
];
const WAYS_TO_FORGET = [
  { status: 400, body: error({ code: -32000, message: 'unknown session' }, 'null') },
  { status: 400, body: error({ code: -32000, message: 'unknown session' }) },
  { status: 404, body: 'unknown session' },
  { status: 500, body: 'unknown session' },
];

for (const transport of ['json', 'sse']) {
  test(`${transport}: a refused call says why, and the session goes on`, async ({ chrome, agent, site, view }) => {
    const server = new Scripted();
    const refuse = ({ headers }) => !/^tabmux\/\d/.test(headers['user-agent']) && { status: 403 };
    const headers = { 'x-api-key': 's3cret-s3cret-s3cret' };
    configure(chrome.home, { web: { ...serve(site, transport, server, { refuse }), headers } });
    await view.shows('web', 'running');
    for (const [answer, words, kind] of [...REFUSALS, ...(transport === 'json' ? EMPTY_SUCCESSES : [])]) {
      const said = await run(agent, 'web__say', { answer });
      expect([said.text, said._meta['tabmux/error']]).toEqual([expect.stringMatching(words), kind]);
      expectPlain(said.text);
    }
    expect(JSON.parse((await agent.call('web__counts')).text).initialize).toBe(1);
  });

  test(`${transport}: the call after a forgotten session gets a new one`, async ({ chrome, agent, site, view }) => {
    const [server, forgotten] = [new Scripted(), new Map()];
    let latest;
    const refuse = ({ session }) => forgotten.get(session) ?? void (latest = session ?? latest);
    configure(chrome.home, { web: serve(site, transport, server, { refuse }) });
    await view.shows('web', 'running');
    await run(agent, 'web__counts');
    for (const [index, way] of WAYS_TO_FORGET.entries()) {
      forgotten.set(latest, way);
      const said = await agent.call('web__counts');
      expect(said).toMatchObject({ isError: true, text: expect.stringContaining('unknown session') });
      expectPlain(said.text);
      expect(JSON.parse((await agent.call('web__counts')).text).initialize).toBe(index + 2);
    }
  });
}

test('a ping that is turned away ends no call', async ({ chrome, agent, site, view }) => {
  const servers = [
    ['json', 429],
    ['stream', 503],
    ['sse', 429],
    ['json', 400],
  ].map(([transport, status], index) => {
    const server = new Scripted({ ping: { status } });
    return { key: `web${index}`, server, entry: serve(site, transport, server, { path: `/${index}` }) };
  });
  configure(chrome.home, Object.fromEntries(servers.map(({ key, entry }) => [key, entry])));
  await view.shows('web0', 'running');
  const outlastPing = async ({ key, server }) => {
    const held = run(agent, `${key}__hold`);
    await eventually(() => server.counts.ping).toBeGreaterThan(0);
    await agent.call(`${key}__counts`);
    await agent.call(`${key}__release`);
    expect(JSON.parse((await held).text).initialize).toBe(1);
  };
  await Promise.all(servers.map(outlastPing));
});
