import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { fromRoot } from '../support/paths.js';
import { withTabServer } from '../support/tab-server.js';
import { fixtures } from './conformance/page.js';
import { TOKEN, eventually, expect, test } from './fixtures.js';

const SUITE = fromRoot('node_modules/@modelcontextprotocol/conformance/dist/index.js');

/** The suite sends no token, so this forwards its requests with one, and otherwise unchanged. */
async function withToken(url) {
  const forwarder = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${TOKEN}` };
    const forwarded = request(url, { method: incoming.method, headers }, (response) => {
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      pipeline(response, outgoing, () => {});
    });
    pipeline(
      incoming,
      forwarded.on('error', () => outgoing.destroy()),
      () => {},
    );
  });
  await once(forwarder.listen(0, '127.0.0.1'), 'listening');
  return forwarder;
}

/** The manual's table, as `{scenario: passes}`. */
function published() {
  const rows = readFileSync(fromRoot('docs/mcp.md'), 'utf8').matchAll(/^\| (`.*`) \| (Pass|Not offered)/gm);
  return Object.fromEntries(
    [...rows].flatMap(([, names, verdict]) => names.match(/[\w-]+/g).map((name) => [name, verdict === 'Pass'])),
  );
}

test('the conformance suite gives the table in the manual', async ({ chrome, agent, site, serve }, testInfo) => {
  await chrome.open(site.page(withTabServer(fixtures)));
  await agent.tool(site, 'json_schema_2020_12_tool');
  await eventually(async () => (await agent.mcp.listPrompts()).prompts).toHaveLength(4);
  await eventually(async () => (await agent.mcp.listResourceTemplates()).resourceTemplates).toHaveLength(1);

  const forwarder = await withToken(await serve(chrome.home, ['--site', site.origin, '--plain-names']));
  const [url, results] = [`http://127.0.0.1:${forwarder.address().port}/mcp`, testInfo.outputPath('results')];
  const args = [
    '--import',
    new URL('conformance/node-20.js', import.meta.url).href,
    SUITE,
    'server',
    '--suite',
    'all',
    '--url',
    url,
    '-o',
    results,
  ];
  const report = await new Promise((resolve) =>
    execFile(process.execPath, args, (_, stdout, stderr) => resolve(stdout + stderr)),
  );
  forwarder.close().closeAllConnections();

  const verdicts = readdirSync(results).map((folder) => {
    const statuses = JSON.parse(readFileSync(join(results, folder, 'checks.json'))).map((check) => check.status);
    return [
      folder.match(/^server-(.*)-\d{4}-\d\d-\d\dT/)[1],
      statuses.includes('SUCCESS') && !statuses.includes('FAILURE'),
    ];
  });
  expect(Object.fromEntries(verdicts), report.slice(-3000)).toEqual(published());
});

test('without --plain-names, a page’s resources and prompts are listed under its site', async ({
  chrome,
  agent,
  site,
}) => {
  await chrome.open(site.page(withTabServer(fixtures)));
  const mine = (items, key) => items.map((item) => item[key]).filter((name) => name.includes(site.port));
  await eventually(async () =>
    mine((await agent.mcp.listResourceTemplates()).resourceTemplates, 'uriTemplate'),
  ).toHaveLength(1);
  const uri = mine((await agent.mcp.listResourceTemplates()).resourceTemplates, 'uriTemplate')[0].replace('{id}', '7');
  expect((await agent.mcp.readResource({ uri })).contents).toMatchObject([
    { uri, text: 'Contents of test://template/7/data' },
  ]);
  expect((await agent.mcp.readResource({ uri: 'test://template/8/data' })).contents).toMatchObject([
    { uri: 'test://template/8/data' },
  ]);
  const name = `${new URL(site.origin).host.replace(/\W/g, '_')}__test_simple_prompt`;
  await eventually(async () => mine((await agent.mcp.listPrompts()).prompts, 'name')).toContain(name);
  expect((await agent.mcp.getPrompt({ name })).messages[0].content.text).toBe('Say hello.');
  await expect(agent.mcp.readResource({ uri: 'tabmux://nowhere/x' })).rejects.toMatchObject({ code: -32002 });
});
