// Whatever a server answers, on each transport.
import { fromRoot } from '../support/paths.js';
import { configure, eventually, expect, expectPlain, listed, node, run, test } from './fixtures.js';
import { Scripted, error, result, serve, text } from './scripted.js';

const entryOf = (site, transport, answers = {}, path = '/mcp') =>
  transport === 'stdio'
    ? node(fromRoot('tests/servers/scripted.js'), JSON.stringify(answers))
    : serve(site, transport, new Scripted(answers), { path });

const unfinished = (fields) => result({ resultType: 'input_required', ...fields });
const question = { name: { method: 'elicitation/create', params: { message: 'Which branch?' } } };

/** An answer, what the agent reads, and the kind of failure if it is one. */
const ANSWERS = [
  [text('Notes \ud83d'), /^Notes \ufffd$/],
  [text('Caf$FF'), /^Caf\ufffd$/],
  [`{"level":"info","id":$ID,"result":"a log line"}\n${text('after noise')}`, /^after noise$/],
  [`[${text('in a batch')}]`, /^in a batch$/],
  ['{"id":"$ID","result":{"content":[{"type":"text","text":"bare"}]},"error":null}', /^bare$/],
  [result('{"content":[],"structuredContent":{"n":NaN}}'), /not valid JSON at `NaN/, 'outcomeUnknown'],
  ['{"result":{"id":1,"n":Infinity},"jsonrpc":"2.0","id":$ID}', /not valid JSON at `Infinity/, 'outcomeUnknown'],
  [`Working...${text('glued')}`, /other text in front/, 'outcomeUnknown'],
  ['{"result":{"content":[', /breaks off/, 'outcomeUnknown'],
  ['{"jsonrpc":"2.0","id":$ID}', /neither a result nor an error/, 'outcomeUnknown'],
  [error('Out of stock'), /^The tool failed: Out of stock$/, 'threw'],
  [error({ code: -32700, message: 'Parse error' }, 'null'), /Parse error/, 'threw'],
  [
    error({ code: -32602, message: 'Invalid params', data: { problem: 'at most 100' } }),
    /Invalid params.*at most 100/,
    'invalidArguments',
  ],
  [unfinished({ requestState: 'one' }), /^finished$/],
  [unfinished({ inputRequests: question }), /Tabmux cannot give.*Which branch\?/, 'threw'],
];

const tool = (name) => ({ name, description: name, inputSchema: { type: 'object' } });
const page = (name, nextCursor) => result({ tools: [tool(name)], nextCursor });

for (const transport of ['stdio', 'json', 'stream', 'sse']) {
  test(`${transport}: every answer ends its call in plain words, and no other call`, async ({
    chrome,
    agent,
    site,
    view,
  }) => {
    configure(chrome.home, { odd: entryOf(site, transport) });
    await run(agent, 'odd__counts');
    const after = { one: unfinished({ requestState: 'two' }), two: text('finished') };
    for (const [answer, words, kind] of ANSWERS) {
      const said = await agent.call('odd__say', { answer, after });
      expect([said.text, said._meta?.['tabmux/error']], answer).toEqual([expect.stringMatching(words), kind]);
      expectPlain(said.text);
    }

    const held = agent.call('odd__hold');
    expect((await agent.call('odd__say', { answer: result('NaN') })).isError).toBe(true);
    await agent.call('odd__release');
    expect(JSON.parse((await held).text).initialize).toBe(1);
    await view.openLog('odd');
    await expect(view.card('odd')).toContainText('Working...');
  });

  test(`${transport}: odd lists are read, and a hopeless one fails at once`, async ({ chrome, agent, site, view }) => {
    const changed = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}';
    const cases = {
      blank: [{ 'tools/list': page('a', '') }, ['a']],
      second: [{ 'tools/list': page('a', ''), 'tools/list ': page('b') }, ['a', 'b']],
      refused: [{ 'tools/list': page('a', ''), 'tools/list ': error({ code: -32602, message: 'Bad cursor' }) }, ['a']],
      circle: [
        { 'tools/list': page('a', 'x'), 'tools/list x': page('b', 'y'), 'tools/list y': page('c', 'x') },
        ['a', 'b', 'c'],
      ],
      halves: [{ 'tools/list': result({ tools: [{ name: 'a', description: 'Cut \ud83d' }, 7], _meta: {} }) }, ['a']],
      terse: [{ initialize: result({ protocolVersion: '2024-11-05' }), 'tools/list': page('a') }, ['a']],
      later: [
        {
          'tools/list': [page('a'), error({ code: -1, message: 'Busy' }), page('b')],
          'prompts/list': `${changed}\n${result({})}`,
        },
        [transport === 'json' ? 'a' : 'b'],
      ],
      hopeless: [{ 'tools/list': result('{"tools":[NaN]}') }, []],
    };
    const entries = Object.entries(cases).map(([key, [answers]]) => [
      key,
      entryOf(site, transport, answers, `/${key}`),
    ]);
    configure(chrome.home, Object.fromEntries(entries));
    const expected = Object.entries(cases).flatMap(([key, [, names]]) => names.map((name) => `${key}__${name}`));
    const own = async () => (await listed(agent)).filter((name) => name.split('__')[0] in cases);
    await eventually(own).toEqual(expected.toSorted());
    await expect(view.card('hopeless')).toContainText('did not list its tools: its answer is not valid JSON');
  });
}

test('a server that never finishes a call, or never stops announcing changes, is held in check', async ({
  chrome,
  agent,
  site,
  view,
}) => {
  configure(chrome.home, { odd: entryOf(site, 'stdio') });
  await view.shows('odd', 'running');
  const changed = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}';
  await run(agent, 'odd__script', { 'tools/list': `${result({ tools: [tool('say'), tool('counts')] })}\n${changed}` });
  await agent.call('odd__say', { answer: `${changed}\n${text('')}` });

  const endless = await agent.call('odd__say', { answer: unfinished({ requestState: 'again' }) });
  expect(endless.text).toContain('20 times');
  const counts = JSON.parse((await agent.call('odd__counts')).text);
  expect(counts['tools/list']).toBeGreaterThan(2);
  expect(counts['tools/list']).toBeLessThan(15);
});

test('a missing resource and a wrong prompt argument keep their meaning', async ({ chrome, agent, site, view }) => {
  const answers = {
    'resources/list': result({ resources: [{ uri: 'note://gone', name: 'gone' }], nextCursor: '' }),
    'prompts/list': result({ prompts: [{ name: 'brief' }] }),
    'resources/read': [-32002, -32602].map((code) => error({ code, message: 'No such note' })),
    'prompts/get': error({ code: -32602, message: 'Which day?' }),
  };
  configure(chrome.home, { odd: entryOf(site, 'json', answers) });
  await view.shows('odd', 'running');
  const uri = 'tabmux://odd/note://gone';
  await eventually(async () => (await agent.mcp.listResources()).resources.map((it) => it.uri)).toEqual([uri]);
  const missing = { code: -32002, message: expect.stringContaining('No such note') };
  await expect(agent.mcp.readResource({ uri })).rejects.toMatchObject(missing);
  await expect(agent.mcp.readResource({ uri })).rejects.toMatchObject(missing);
  await expect(agent.mcp.getPrompt({ name: 'odd__brief' })).rejects.toMatchObject({ code: -32602 });
});
