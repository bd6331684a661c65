import { eventually, expect, test } from './fixtures.js';
import { listed, text } from './stand-in.js';

const [plain, typed] = [listed('plain'), listed('typed', { outputSchema: { type: 'object' } })];
const structured = (value) => ({ ...text(JSON.stringify(value)), structuredContent: value });

/** Calls a tool that returns `result`, and follows the parts if the answer was cut. */
async function receive(home, standIn, tool, result, args = []) {
  const browser = await standIn({ tools: [tool] });
  const agent = await home.connect(args);
  await agent.mcp.listTools();
  const call = agent.call(tool.name);
  await eventually(() => browser.all('call')).toHaveLength(1);
  browser.reply(browser.all('call')[0].id, result);
  const answer = await call;
  let whole = '';
  for (let uri = answer.content.at(-1).uri; uri;) {
    const [part] = (await agent.mcp.readResource({ uri })).contents;
    whole += part.text;
    uri = part._meta?.['tabmux/next'];
  }
  return { answer, whole };
}

test('a result past the client’s buffer is cut with a notice, and can be read whole', async ({ home, standIn }) => {
  const long = 'Größe 😀 "x"\n'.repeat(650_000);
  const { answer, whole } = await receive(home, standIn, plain, text(long));
  expect(answer.content[1].text).toMatch(/truncated.*2 parts/);
  expect([long.startsWith(answer.content[0].text), whole === long]).toEqual([true, true]);
});

const limit = ['--max-result', '10000'];
const twice = structured({ text: 'é'.repeat(4000) });

test('a result that is too large only by saying everything twice keeps its text', async ({ home, standIn }) => {
  const { answer } = await receive(home, standIn, plain, twice, limit);
  expect([answer.content, answer.structuredContent]).toEqual([twice.content, undefined]);
});

test('with an output schema it keeps its structured content instead', async ({ home, standIn }) => {
  const { answer, whole } = await receive(home, standIn, typed, twice, limit);
  expect([answer.structuredContent, whole]).toEqual([twice.structuredContent, twice.content[0].text]);
});

test('structured content that cannot fit does not make the client throw', async ({ home, standIn }) => {
  const result = { ...text('Summary'), structuredContent: { text: 'x'.repeat(30_000) } };
  const { answer, whole } = await receive(home, standIn, typed, result, limit);
  expect([answer.isError, answer.content[0].text, JSON.parse(whole)]).toEqual([true, 'Summary', result]);
  expect(answer.text).toMatch(/The tool ran.*do not repeat the call/);
});

test('a client that would hide an image behind structured content gets the content', async ({ home, standIn }) => {
  await standIn({ tools: [plain] });
  const result = { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }], structuredContent: { id: 7 } };
  const answer = await (await home.connect([], 'codex-mcp-client')).call(plain.name, { result });
  expect([answer.text, answer.structuredContent]).toEqual(['<image>\n{"id":7}', undefined]);
});

test('an image that cannot fit is left out, not halved', async ({ home, standIn }) => {
  const result = {
    content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA'.repeat(5000) }, ...text('A chart').content],
  };
  const { answer, whole } = await receive(home, standIn, plain, result, limit);
  expect([answer.content.map((block) => block.type), JSON.parse(whole)]).toEqual([
    ['text', 'text', 'resource_link'],
    result,
  ]);
});

test('a model with no resources reads the parts with a tool, listed or through call_tool', async ({
  home,
  standIn,
}) => {
  await standIn({ tools: [plain] });
  const agent = await home.connect(['--max-text', '5000']);
  expect((await agent.mcp.listTools()).tools.map(({ name }) => name)).toContain('read_result');
  const long = 'Größe 😀 "x"\n'.repeat(1500);
  const cut = await agent.call(plain.name, { result: text(long) });
  expect(cut.text).toContain('read_result');
  for (const read of [
    (uri) => agent.call('read_result', { uri }),
    (uri) => agent.call('call_tool', { name: 'read_result', arguments: { uri } }),
  ]) {
    let whole = '';
    for (let uri = cut.content.at(-1).uri; uri;) {
      const { content } = await read(uri);
      expect(Buffer.byteLength(JSON.stringify(content))).toBeLessThanOrEqual(5000);
      whole += content[0].text;
      uri = /tabmux-result:[^\]]+/.exec(content[1].text)?.[0];
    }
    expect(whole).toBe(long);
    expect((await read('tabmux-result://gone/1')).isError).toBe(true);
  }
});
