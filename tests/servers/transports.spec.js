import { json } from 'node:stream/consumers';
import { EVERYTHING, configure, eventually, expect, listed, node, run, test } from './fixtures.js';

const remote = (port, path, fields) => ({ url: `http://127.0.0.1:${port}${path}`, share: true, ...fields });

const ENTRIES = {
  stdio: () => node(EVERYTHING, 'stdio'),
  'Streamable HTTP': async (start) => remote((await start('streamableHttp')).port, '/mcp'),
  'HTTP+SSE': async (start) => remote((await start('sse')).port, '/sse'),
};

for (const [transport, entry] of Object.entries(ENTRIES)) {
  test(`server-everything over ${transport}: tools, progress, resources and prompts`, async ({
    chrome,
    agent,
    view,
    everything,
  }) => {
    configure(chrome.home, { all: await entry(everything) });
    await view.shows('all', 'running');

    expect((await run(agent, 'all__get-sum', { a: 2, b: 3 })).text).toContain('5');
    expect((await agent.call('all__get-tiny-image')).content.map((block) => block.type)).toContain('image');
    expect((await agent.call('all__get-structured-content', { location: 'Chicago' })).structuredContent).toHaveProperty(
      'temperature',
    );

    const steps = [];
    const onprogress = ({ progress }) => steps.push(progress);
    await agent.call('all__trigger-long-running-operation', { duration: 0.6, steps: 3 }, { onprogress });
    expect(steps[0]).toBe(1);

    await eventually(async () => (await agent.mcp.listPrompts()).prompts.map(({ name }) => name)).toContain(
      'all__args-prompt',
    );
    const prompt = await agent.mcp.getPrompt({ name: 'all__args-prompt', arguments: { city: 'Owlridge' } });
    expect(prompt.messages[0].content.text).toContain('Owlridge');
    const { uri } = (await agent.mcp.listResources()).resources.find(({ name }) => name.includes('architecture.md'));
    expect((await agent.mcp.readResource({ uri })).contents[0].text).toContain('Architecture');
  });
}

for (const [transport, path, type] of [
  ['streamableHttp', '/mcp', 'http'],
  ['sse', '/sse', 'sse'],
]) {
  test(`a call ends when its ${type} server dies, and the server is found again`, async ({
    chrome,
    agent,
    view,
    everything,
  }) => {
    const { port, stop } = await everything(transport);
    configure(chrome.home, { all: remote(port, path, { type }) });
    const result = await run(
      agent,
      'all__trigger-long-running-operation',
      { duration: 600, steps: 6000 },
      { onprogress: stop },
    );
    expect(result._meta['tabmux/error']).toBe('outcomeUnknown');
    await expect(view.card('all')).toContainText('Connection refused');

    await everything(transport, port);
    await view.click('all', 'Restart');
    expect((await run(agent, 'all__echo', { message: 'back' })).text).toContain('back');
  });
}

test('a server that speaks only 2026-07-28 gets its headers, and a refusal shows no secret', async ({
  chrome,
  agent,
  view,
  site,
}) => {
  const listing = { ttlMs: 0, cacheScope: 'private' };
  const results = {
    'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} }, ...listing },
    'tools/list': { tools: [{ name: 'hello', description: 'Greets', inputSchema: { type: 'object' } }], ...listing },
    'tools/call': { content: [{ type: 'text', text: 'hello' }] },
  };
  site.route('/SECRET', async (request, response) => {
    if (request.headers.authorization !== 'Bearer right') return response.writeHead(401).end();
    const { id, method } = await json(request);
    const answer = results[method]
      ? { result: { resultType: 'complete', ...results[method] } }
      : { error: { code: -32601, message: 'Unknown' } };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  });
  const entry = (token) => remote(site.port, '/SECRET', { headers: { Authorization: `Bearer ${token}` } });
  configure(chrome.home, { good: entry('${TOKEN_NOT_SET:-right}'), bad: entry('SECRET') });

  expect((await run(agent, 'good__hello')).text).toBe('hello');
  await expect(view.card('bad')).toContainText('401');
  await expect(view.page.locator('body')).not.toContainText('SECRET');
  expect(await listed(agent)).not.toContain('bad__hello');
});
