import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from '../support/agent.js';
import { TOKEN, eventually, expect, test } from './fixtures.js';
import { listed, text } from './stand-in.js';

const echo = listed('echo');

async function status(url, headers, method = 'POST') {
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  const body = method === 'POST' ? JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params }) : undefined;
  const usual = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const [response] = await once(
    request(url, { method, agent: false, headers: { ...usual, ...headers } }).end(body),
    'response',
  );
  return response.resume().statusCode;
}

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
  const agent = new Agent(new Client({ name: 'over-http', version: '1' }));
  const requestInit = { headers: { authorization: `Bearer ${TOKEN}` } };
  await agent.mcp.connect(new StreamableHTTPClientTransport(await serve(home), { requestInit }));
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
