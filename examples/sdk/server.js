// Serves the SDK's demo page with an example MCP server, and runs a proxy for it.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { built } from '../built.js';
import { serveAlmanac } from './almanac.js';

const BINARY = built('tabmux');
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript', '.wasm': 'application/wasm' };
const FILES = new Map([
  ['/', beside('index.html')],
  ...['style.css', 'boot.js', 'page.js'].map((name) => [`/${name}`, beside(name)]),
  ...['index.js', 'tabmux-worker.js', 'tabmux-worker.wasm'].map((name) => [`/sdk/${name}`, built(`sdk/${name}`)]),
]);

async function startProxy() {
  const env = { ...process.env, TABMUX_JWT_SECRET: randomBytes(32).toString('hex') };
  const token = execFileSync(BINARY, ['proxy', 'token', 'demo-visitor'], { env, encoding: 'utf8' }).trim();
  const child = spawn(BINARY, ['proxy', '--bind', '127.0.0.1:0'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const [line] = await once(createInterface(child.stderr), 'line');
  const host = /ws:\/\/([^/]+)/.exec(line)?.[1];
  if (!host) throw new Error(line);
  return { host, token, stop: () => child.kill() };
}

export async function startSdkDemo() {
  const proxy = await startProxy();
  const session = { backendWsUrl: `ws://${proxy.host}/`, mcpUrl: `http://${proxy.host}/mcp`, token: proxy.token };
  const csp = `default-src 'self'; img-src data:; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' ws://${proxy.host} http://${proxy.host}`;

  const server = createServer(async (request, response) => {
    // The token must not reach a site that has pointed its own name at this machine.
    if (request.headers.host !== host) return response.writeHead(403).end();
    const { pathname, searchParams } = new URL(request.url, url);
    if (pathname === '/mcp') return serveAlmanac(request, response);
    if (pathname === '/session.json')
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(session));
    const file = FILES.get(pathname);
    const body = file && (await readFile(file).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const policy = searchParams.get('csp') === 'strict' ? `${csp}; worker-src 'none'` : csp;
    return response
      .writeHead(200, { 'content-type': TYPES[extname(file)], 'content-security-policy': policy })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const url = `http://${host}/`;

  const stop = () => {
    proxy.stop();
    server.close().closeAllConnections();
  };
  return { url, stop };
}
