// Serves the demo sites, each on an origin of its own. `node server.js [PORT]` runs it alone.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';

const SITES = ['shop', 'mail', 'calendar', 'club'];
const TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript' };
const POLICY = "default-src 'self'; img-src data:; require-trusted-types-for 'script'";

async function serve(request, response) {
  const site = SITES.find((name) => request.headers.host?.startsWith(`${name}.`));
  const [path] = request.url.split('?');
  const file = path === '/' ? 'index.html' : /^\/((?:shared\/)?\w+\.(?:css|js))$/.exec(path)?.[1];
  const location = site && file && new URL(file.startsWith('shared/') ? file : `${site}/${file}`, import.meta.url);
  const body = location && (await readFile(location).catch(() => undefined));
  if (!body) return response.writeHead(404).end();
  const headers = { 'content-type': `${TYPES[extname(file)]}; charset=utf-8`, 'content-security-policy': POLICY };
  return response.writeHead(200, headers).end(body);
}

/** Gives `{shop, mail, calendar, club, stop}`; each site is `{origin, url}`. Browsers take `*.localhost` for loopback. */
export async function startSites({ port = 0 } = {}) {
  const server = createServer(serve);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const [shop, mail, calendar, club] = SITES.map((name) => {
    const origin = `http://${name}.localhost:${server.address().port}`;
    return { origin, url: `${origin}/` };
  });
  const stop = () => server.close().closeAllConnections();
  return { shop, mail, calendar, club, stop };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const sites = await startSites({ port: Number(process.argv[2] ?? 0) });
  for (const name of SITES) console.log(sites[name].url);
}
