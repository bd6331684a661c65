import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { eventually, expect, openApp, test } from './fixtures.js';

/** Mounts server-everything on the site, at `/mcp` and at `/sse`. Gives its open sessions. */
function mountEverything(site) {
  const sessions = new Map();
  const serve = (transport) => {
    const { server, cleanup } = createServer();
    server.server.onclose = () => (sessions.delete(transport.sessionId), cleanup(transport.sessionId));
    return server.connect(transport);
  };
  site.route('/mcp', async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (own) => void sessions.set(own, transport),
    });
    await serve(transport);
    return transport.handleRequest(request, response);
  });
  site.route('/sse', (request, response) => {
    if (request.method !== 'GET') return response.writeHead(405).end();
    const transport = new SSEServerTransport('/message', response);
    sessions.set(transport.sessionId, transport);
    return serve(transport);
  });
  site.route('/message', (request, response) =>
    sessions.get(new URL(request.url, site.origin).searchParams.get('sessionId')).handlePostMessage(request, response),
  );
  return sessions;
}

const connect = (page, url) =>
  page.evaluate(async (given) => (window.mcp = await window.client.connectMcp(given)).connectionId, url);
const echo = (page, message) =>
  page.evaluate(async (given) => (await window.mcp.callTool('echo', { message: given })).content[0].text, message);

for (const path of ['/mcp', '/sse']) {
  test(`two tabs share one session at ${path}, for tools, resources and prompts`, async ({ plain, app, site }) => {
    const sessions = mountEverything(site);
    const pages = [await openApp(plain, app()), await openApp(plain, app())];
    const [first, second] = await Promise.all(pages.map((page) => connect(page, path)));
    expect([first, sessions.size]).toEqual([second, 1]);

    // Both tabs count their requests from 1, so the ids and progress tokens are equal.
    const slow = (page, steps) =>
      page.evaluate(async (given) => {
        const totals = new Set();
        const onProgress = ({ total }) => totals.add(total);
        const result = await window.mcp.callTool(
          'trigger-long-running-operation',
          { duration: 0.4, steps: given },
          { onProgress },
        );
        return [[...totals], result.content[0].text];
      }, steps);
    expect(await Promise.all([slow(pages[0], 3), slow(pages[1], 4)])).toEqual(
      [3, 4].map((steps) => [[steps], expect.stringContaining(`Steps: ${steps}`)]),
    );

    const seen = await pages[0].evaluate(async () => {
      const { mcp } = window;
      const [resource] = await mcp.listResources();
      return {
        server: mcp.server.serverInfo.name,
        tools: (await mcp.listTools()).map((tool) => tool.name),
        read: (await mcp.readResource(resource.uri)).contents[0].uri === resource.uri,
        templates: (await mcp.listResourceTemplates()).length > 0,
        prompts: (await mcp.listPrompts()).map((prompt) => prompt.name),
        prompt: (await mcp.getPrompt('args-prompt', { city: 'Lund' })).messages[0].content.text,
        code: await mcp.request('no/such').catch((error) => error instanceof window.sdk.McpError && error.code),
      };
    });
    expect(seen).toEqual({
      server: 'mcp-servers/everything',
      tools: expect.arrayContaining(['echo']),
      read: true,
      templates: true,
      prompts: expect.arrayContaining(['args-prompt']),
      prompt: expect.stringContaining('Lund'),
      code: -32601,
    });

    await pages[0].close();
    expect(await echo(pages[1], 'still here')).toContain('still here');
    await pages[1].evaluate(() => window.mcp.close());
    await eventually(() => sessions.size).toBe(0);
  });
}

test('starts a new session when the server forgets its own, and names a server that is not there', async ({
  plain,
  app,
  site,
}) => {
  const sessions = mountEverything(site);
  const page = await openApp(plain, app());
  await connect(page, '/mcp');
  await Promise.all([...sessions.values()].map((transport) => transport.close()));
  expect(await echo(page, 'again')).toContain('again');
  await expect(connect(page, '/nothing')).rejects.toThrow(/No MCP connection to \S+\/nothing.*HTTP 404/);
});

test('a list ends at a cursor that it has seen, with each item once', async ({ plain, app, site }) => {
  const pages = { first: { tools: [{ name: 'a' }], nextCursor: '' }, '': { tools: [{ name: 'b' }], nextCursor: '' } };
  site.route('/mcp', async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const hello = { protocolVersion: '2025-06-18', capabilities: {}, serverInfo: { name: 'loop', version: '1' } };
    const result = method === 'initialize' ? hello : pages[params?.cursor ?? 'first'];
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  const page = await openApp(plain, app());
  await connect(page, '/mcp');
  expect(await page.evaluate(() => window.mcp.listTools())).toEqual([{ name: 'a' }, { name: 'b' }]);
});

test("the worker's own messages work without the client", async ({ plain, app, site }) => {
  mountEverything(site);
  const page = await plain.open(app());
  const replies = await page.evaluate(async () => {
    const { port } = new SharedWorker('/sdk/tabmux-worker.js');
    const next = () =>
      new Promise((resolve) => (port.onmessage = ({ data }) => data.type !== '/#/mcp/notification' && resolve(data)));
    const ask = (message) => (port.postMessage(message), next());
    await next();
    return [
      await ask({ type: '/#/mcp/connect', targetUrl: `${location.origin}/mcp` }),
      await ask({ type: '/#/mcp/request', requestId: 'a', payload: { jsonrpc: '2.0', id: 7, method: 'ping' } }),
    ];
  });
  expect(replies).toMatchObject([
    { type: '/#/mcp/connected', connectionId: expect.any(String) },
    { type: '/#/mcp/response', requestId: 'a', payload: { id: 7, result: {} } },
  ]);
});
