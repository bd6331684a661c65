import { TOKEN, eventually, expect, test } from './fixtures.js';
import { listed, text } from './stand-in.js';

const STATELESS = '2026-07-28';
const echo = listed('echo');
const clientInfo = { name: 'raw', version: '1' };

/** Each gives a function that sends a message, and pushes whatever the server says to `heard`. */
const transports = {
  async stdio({ home, start }, heard) {
    const { child, lines } = start(home.env, 'mcp');
    lines.on('line', (line) => heard.push(JSON.parse(line)));
    return (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  },

  async http({ home, serve }, heard, revision) {
    const url = await serve(home);
    const headers = {
      authorization: `Bearer ${TOKEN}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    };
    async function follow(response) {
      let unread = '';
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
        const lines = (unread + chunk).split('\n');
        unread = lines.pop();
        heard.push(...lines.filter((line) => line.startsWith('data: {')).map((line) => JSON.parse(line.slice(6))));
      }
    }
    // The streams that stay open break when the server is stopped.
    const listen = (response) => void follow(response).catch(() => {});
    return async (message) => {
      const name = message.params.name && { 'mcp-name': message.params.name };
      const routing = revision === STATELESS && {
        'mcp-protocol-version': revision,
        'mcp-method': message.method,
        ...name,
      };
      const response = await fetch(url, {
        method: 'POST',
        headers: { ...headers, ...routing },
        body: JSON.stringify(message),
      });
      expect(response.ok).toBe(true);
      if (response.headers.has('mcp-session-id')) headers['mcp-session-id'] = response.headers.get('mcp-session-id');
      if (response.headers.get('content-type') === 'application/json') heard.push(await response.json());
      else listen(response);
      if (message.method === 'notifications/initialized') listen(await fetch(url, { headers }));
    };
  },
};

for (const [transport, open] of Object.entries(transports)) {
  for (const revision of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', STATELESS]) {
    test(`${revision} over ${transport}: list, call, progress, changes`, async ({ home, start, serve, standIn }) => {
      const browser = await standIn({ tools: [echo] });
      const heard = [];
      const post = await open({ home, start, serve }, heard, revision);
      const meta = revision === STATELESS && {
        'io.modelcontextprotocol/protocolVersion': revision,
        'io.modelcontextprotocol/clientCapabilities': {},
        'io.modelcontextprotocol/clientInfo': clientInfo,
      };
      const send = (method, params, id) =>
        post({ jsonrpc: '2.0', id, method, params: { ...params, _meta: { ...meta, ...params?._meta } } });
      const notices = (method) => heard.filter((message) => message.method === `notifications/${method}`);
      async function request(method, params) {
        await send(method, params, method);
        const response = () => heard.find((message) => message.id === method);
        await eventually(response).toBeDefined();
        return response().result;
      }

      if (revision === STATELESS) {
        expect((await request('server/discover')).supportedVersions).toContain(revision);
        await send('subscriptions/listen', { notifications: { toolsListChanged: true } }, 'listen');
        await eventually(() => notices('subscriptions/acknowledged')).toHaveLength(1);
      } else {
        expect(
          (await request('initialize', { protocolVersion: revision, capabilities: {}, clientInfo })).protocolVersion,
        ).toBe(revision);
        await send('notifications/initialized');
      }
      const list = await request('tools/list');
      expect([list.tools.at(-1), 'ttlMs' in list]).toEqual([echo.mcp, revision === STATELESS]);

      const content = [
        { type: 'audio', mimeType: 'audio/wav', data: 'AAAA' },
        { type: 'resource_link', name: 'a', uri: 'shop://a' },
      ];
      const updates = [
        ...[1, 1, 2].map((progress) => ({ progress: { progress } })),
        { log: { level: 'info', data: 'working' } },
      ];
      const result = await request('tools/call', {
        name: echo.name,
        arguments: { result: { content }, updates },
        _meta: { progressToken: 'p' },
      });
      const types = [revision < '2025-03-26' ? 'text' : 'audio', revision < '2025-06-18' ? 'text' : 'resource_link'];
      expect([result.content.map((block) => block.type), 'resultType' in result]).toEqual([
        types,
        revision === STATELESS,
      ]);
      expect(notices('progress').map(({ params }) => params.progress)).toEqual([1, 2]);
      expect(browser.all('call')[0].caller).toEqual({ client: 'raw' });
      await eventually(() => notices('message')).toHaveLength(revision === STATELESS ? 0 : 1);

      const before = notices('tools/list_changed').length;
      browser.open(listed('later'));
      await eventually(() => notices('tools/list_changed').length).toBeGreaterThan(before);
    });
  }
}

test('bad lines get errors, and a call piped in is answered before the exit', async ({ home, start, standIn }) => {
  await standIn({ tools: [echo] });
  const { child, lines, exited } = start(home.env, 'mcp');
  const heard = [];
  lines.on('line', (line) => heard.push(JSON.parse(line)));
  const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
  const initialize = request(1, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
  child.stdin.write(
    [`\uFEFF${initialize}`, '', '{"broken', '{"id": 2}', request(3, 'no/such'), request(4, 'tools/list'), ''].join(
      '\r\n',
    ),
  );
  await eventually(() => heard.some(({ id }) => id === 4)).toBe(true);
  child.stdin.end(request(5, 'tools/call', { name: echo.name, arguments: { result: text('last') } }));
  expect((await exited)[0]).toBe(0);
  expect(heard.filter(({ error }) => error).map(({ error }) => error.code)).toEqual([-32700, -32600, -32601]);
  expect(heard.at(-1)).toMatchObject({ id: 5, result: text('last') });
});
