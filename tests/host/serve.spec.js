import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { BINARY } from '../support/paths.js';
import { TOKEN, eventually, expect, test } from './fixtures.js';
import { listed, text } from './stand-in.js';

const echo = listed('echo');

const clientInfo = { name: 'raw', version: '1' };
const INITIALIZE = { method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } };

async function send(url, headers, method = 'POST', message = INITIALIZE) {
  const body = method === 'POST' ? JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }) : undefined;
  const usual = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const [response] = await once(
    request(url, { method, agent: false, headers: { ...usual, ...headers } }).end(body),
    'response',
  );
  await once(response.resume(), 'end');
  return response;
}

const status = async (...sent) => (await send(...sent)).statusCode;

test('only a local program with the token gets in', async ({ home, serve }) => {
  const url = await serve(home);
  const authorization = `Bearer ${TOKEN}`;
  expect(url.hostname).toBe('127.0.0.1');
  for (const [headers, expected] of [
    [{ authorization }, 200],
    [{ authorization, host: `localhost:${url.port}`, origin: `http://localhost:${url.port}` }, 200],
    [{}, 401],
    [{ authorization: `${authorization}x` }, 401],
    [{ authorization: authorization.slice(0, -1) }, 401],
    [{ origin: 'https://other.example' }, 403],
    [{ authorization, origin: 'https://other.example' }, 403],
    [{ authorization, origin: 'http://localhost:1' }, 403],
    [{ authorization, origin: 'null' }, 403],
    [{ authorization, host: `localhost.other.example:${url.port}` }, 403],
  ]) {
    expect(await status(url, headers), JSON.stringify(headers)).toBe(expected);
  }
  expect(await status(url, {}, 'GET')).toBe(401);
  expect(await (await fetch(new URL('/health', url))).json()).toMatchObject({ status: 'ok', browsers: 0 });
});

test('without TABMUX_TOKEN a private token is made and kept', async ({ home, serve }) => {
  const url = await serve(home, [], {});
  const path = join(home.dir, 'token');
  const { stdout } = await home.cli('serve', '--print-token');
  expect([stdout, statSync(path).mode & 0o777]).toEqual([readFileSync(path, 'utf8'), 0o600]);
  expect(await status(url, { authorization: `Bearer ${stdout.trim()}` })).toBe(200);
});

test('a taken port is reported, and its owner left alone', async ({ home, serve }) => {
  const url = await serve(home);
  expect(await home.cli('serve', '--port', url.port)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`port ${url.port} is in use`),
  });
  expect(await status(new URL('/health', url), {}, 'GET')).toBe(200);
});

test('the official client calls and cancels over HTTP', async ({ home, serve, standIn }) => {
  const browser = await standIn({ tools: [echo] });
  const agent = await home.connectOverHttp(await serve(home), TOKEN, 'over-http');
  expect((await agent.call(echo.name, { result: text('hi') })).text).toBe('hi');
  await eventually(() => browser.all('clients').at(-1)).toEqual(['over-http']);

  const caller = new AbortController();
  const cancelled = expect(agent.call(echo.name, {}, { signal: caller.signal })).rejects.toThrow();
  await eventually(() => browser.all('call')).toHaveLength(2);
  caller.abort();
  await cancelled;
  await eventually(() => browser.all('cancel')).toEqual([browser.all('call')[1].id]);
  await agent.mcp.close();
});

test('connections that stall without a token cannot use up the descriptors', async ({ home }) => {
  const env = { ...home.env, TABMUX_TOKEN: TOKEN };
  const server = spawn('sh', ['-c', 'ulimit -n 256 && exec "$0" serve --port 0', BINARY], { env });
  const stalled = [];
  try {
    const url = new URL(/http:\S+/.exec(await once(server.stdout, 'data'))[0]);
    while (stalled.length < 300) {
      const socket = connect(url.port, url.hostname).on('error', () => {});
      stalled.push(socket);
      await new Promise((resolve) => socket.write('POST /mcp HTTP/1.1\r\n', resolve));
    }
    expect(await status(new URL('/health', url), {}, 'GET')).toBe(200);
    expect(await status(url, { authorization: `Bearer ${TOKEN}` })).toBe(200);
    expect(stalled.at(-1).resume().closed, 'it answers before they time out').toBe(false);
  } finally {
    stalled.forEach((socket) => socket.destroy());
    server.kill();
  }
});

test('past 200 idle sessions the longest idle one goes, and one that listens stays', async ({ home, serve }) => {
  const url = await serve(home);
  const authorization = `Bearer ${TOKEN}`;
  const listening = await home.connectOverHttp(url, TOKEN);
  const sessions = [];
  while (sessions.length < 210) sessions.push((await send(url, { authorization })).headers['mcp-session-id']);
  const ping = (session) => status(url, { authorization, 'mcp-session-id': session }, 'POST', { method: 'ping' });
  expect([await ping(sessions[0]), await ping(sessions[20]), await ping(sessions[209])]).toEqual([404, 200, 200]);
  expect((await listening.call('list_tabs')).isError).toBeFalsy();
  await listening.mcp.close();
});
