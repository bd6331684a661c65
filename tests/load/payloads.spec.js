import { expect, test } from './fixtures.js';

function payloads() {
  const add = (name, execute, more) =>
    document.modelContext.registerTool({ name, description: name, execute, ...more });
  const rows = (count) => Array.from({ length: count }, (_, a) => ({ a }));
  const shaped = (properties) => ({ type: 'object', properties });
  add('rows', ({ count }) => rows(count));
  add('table', ({ count }) => ({ rows: rows(count) }), { outputSchema: shaped({ rows: { type: 'array' } }) });
  add('mistyped', ({ count }) => ({ rows: rows(count) }), { outputSchema: shaped({ rows: { type: 'string' } }) });
  add('show', (input) => `It is ${JSON.stringify(input)}`);
  add('count', (input) => `${input.rows.length} rows`, { inputSchema: shaped({ rows: { type: 'array' } }) });
  add('leave', ({ url }) => {
    location.href = url;
    return 'x'.repeat(6e6);
  });
  add('talk', ({ count }, { log }) => {
    for (let index = 0; index < count; index++) log('info', 'x'.repeat(60_000));
    return 'said';
  });
}

const nested = (levels) => JSON.parse(`{"a":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`);

for (const transport of ['stdio', 'http']) {
  test(`many small rows pass whole in both directions over ${transport}`, async ({ chrome, site, connectOver }) => {
    await chrome.open(site.page(payloads));
    const agent = await connectOver(transport);
    const count = 150_000;
    const rows = Array.from({ length: count }, (_, a) => ({ a }));
    const expected = JSON.stringify(rows);

    expect((await agent.run(site, 'rows', { count })).content[0].text === expected).toBe(true);
    const table = await agent.run(site, 'table', { count });
    expect(JSON.stringify(table.structuredContent) === `{"rows":${expected}}`).toBe(true);
    expect((await agent.run(site, 'mistyped', { count })).isError).toBe(true);
    expect((await agent.run(site, 'count', { rows })).text).toBe(`${count} rows`);
    expect((await agent.run(site, 'count', { rows: { rows } }))._meta['tabmux/error']).toBe('invalidArguments');
  });

  test(`half an emoji is mended, and nesting has its stated limit, over ${transport}`, async ({
    chrome,
    site,
    connectOver,
  }) => {
    await chrome.open(site.page(payloads));
    const agent = await connectOver(transport);
    const { name } = await agent.tool(site, 'show');
    for (const call of [
      (args) => agent.call(name, args),
      (args) => agent.call('call_tool', { name, arguments: args }),
    ]) {
      expect((await call({ text: 'a\ud83d' })).text).toBe('It is {"text":"a\ufffd"}');
      for (const levels of [99, 126, 128])
        expect((await call(nested(levels))).text).toBe(`It is ${JSON.stringify(nested(levels))}`);
      for (const levels of [129, 1_000]) {
        const refused = await call(nested(levels));
        expect([refused._meta['tabmux/error'], refused.text]).toEqual(['limit', expect.stringContaining('128')]);
      }
    }
  });
}

test('arguments too long to read are refused by the limit, and the client goes on', async ({ home }) => {
  const agent = await home.connect();
  const refused = await agent.call('call_tool', { name: 'any', arguments: { text: 'x'.repeat(101 << 20) } });
  expect([refused._meta['tabmux/error'], refused.text]).toEqual(['limit', expect.stringContaining('32 MB')]);
  expect((await agent.call('list_tabs')).isError).toBeFalsy();
});

test('a large result outlives its page', async ({ chrome, site, agent }) => {
  await chrome.open(site.page(payloads));
  const result = await agent.run(site, 'leave', { url: site.page() });
  expect([result.isError, result.content[0].text.length]).toEqual([undefined, 6e6]);
});

test('a tool that logs without end has its log cut, and says so', async ({ chrome, site, agent }) => {
  await chrome.open(site.page(payloads));
  const logged = [];
  agent.mcp.fallbackNotificationHandler = async ({ params }) => void logged.push(params.data);
  await agent.mcp.setLoggingLevel('debug');
  expect((await agent.run(site, 'talk', { count: 10_000 })).text).toBe('said');
  expect(logged.length).toBe(35);
  expect(logged.at(-1)).toContain('left out');
});
