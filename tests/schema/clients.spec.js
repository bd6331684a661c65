// The official client is the judge here: it parses every listing and result strictly, and compiles each outputSchema.

import { eventually, expect, test } from '../support/fixtures.js';

const SCHEMA_WORDS = `type object array string null Number properties required items a é! prefixItems additionalItems
  additionalProperties patternProperties propertyNames allOf anyOf oneOf not if then enum const $ref $defs $id id $anchor
  $schema $async # #/$defs/a #/properties/a #a nullable minimum exclusiveMinimum maxLength multipleOf pattern ( \\_ format
  email formatMinimum dependencies contains uniqueItems constructor x-mcp-header`.split(/\s+/);
const RESULT_WORDS =
  `content type text image audio resource resource_link data blob uri name mimeType AAAA A size icons src
  structuredContent isError _meta progressToken annotations priority lastModified audience resultType a é! \ud83d`.split(
    /\s+/,
  );

/** Gives a function that makes JSON of the words, the same on every run. */
function jsonMaker(seed) {
  let state = seed;
  const below = (count) => (state = (state * 48_271) % 2_147_483_647) % count;
  const pick = (list) => list[below(list.length)];
  return function make(words, depth) {
    const several = (most, item) => Array.from({ length: below(most) }, item);
    const kind = depth === 0 ? below(3) : below(10);
    if (kind < 2) return pick(words);
    if (kind === 2) return pick([null, true, false, -1, 2, 0.1]);
    if (kind < 5) return several(3, () => make(words, depth - 1));
    return Object.fromEntries(several(6, () => [pick(words), make(words, depth - 1)]));
  };
}

function registerAll(tools) {
  for (const { returns, ...tool } of tools) document.modelContext.registerTool({ ...tool, execute: () => returns });
}

test('no definition makes the client refuse the list, and no result makes it throw', async ({
  chrome,
  agent,
  site,
}) => {
  const make = jsonMaker(9);
  const schema = () => ({
    ...make(SCHEMA_WORDS, 2),
    $defs: { a: make(SCHEMA_WORDS, 3) },
    properties: { a: make(SCHEMA_WORDS, 3) },
  });
  const block = (type) => ({
    type,
    text: 'a',
    data: 'AAAA',
    mimeType: 'a/b',
    uri: 'a:b',
    resource: make(RESULT_WORDS, 1),
    ...make(RESULT_WORDS, 2),
  });
  const results = [
    () => make(RESULT_WORDS, 3),
    () => ({ a: make(SCHEMA_WORDS, 2) }),
    () => ({ content: ['text', 'image', 'resource', 'resource_link'].map(block), ...make(RESULT_WORDS, 2) }),
  ];
  const tools = Array.from({ length: 300 }, (_, index) => ({
    name: `tool_${index}`,
    description: 'A tool of random parts',
    inputSchema: index % 2 ? schema() : { type: 'object' },
    outputSchema: index % 4 ? { ...schema(), type: 'object' } : undefined,
    returns: results[index % 3](),
  }));
  await chrome.open(site.page(registerAll, { data: tools }));
  await eventually(async () => (await agent.tools(site)).length).toBe(tools.length);

  const listed = await agent.tools(site);
  const answers = await Promise.all(listed.map(({ name }) => agent.call(name)));
  const heldToSchema = answers.filter((answer, index) => listed[index].outputSchema && !answer.isError);
  expect(heldToSchema.length).toBeGreaterThan(20);
  expect(
    answers.map((answer) => answer._meta?.['tabmux/error']).filter((kind) => kind && kind !== 'invalidArguments'),
  ).toEqual([]);
});

test('a result that breaks its outputSchema still delivers its text', async ({ chrome, agent, site }) => {
  const outputSchema = { type: 'object', properties: { total: { type: 'number' } }, required: ['total'] };
  const tool = (name, returns) => ({ name, description: 'Gives a total', outputSchema, returns });
  const data = [tool('right', { total: 3 }), tool('wrong', { total: 'three' }), tool('prose', 'three')];
  await chrome.open(site.page(registerAll, { data }));

  expect((await agent.run(site, 'right')).structuredContent).toEqual({ total: 3 });
  for (const name of ['wrong', 'prose']) expect((await agent.run(site, name)).text).toMatch(/three[^]*The tool ran/);
});

test('a key that model APIs refuse is renamed for the client and given back to the page', async ({
  chrome,
  agent,
  site,
}) => {
  await chrome.open(
    site.page(() => {
      const inputSchema = { properties: { 'first name': { type: 'string' } }, required: ['first name'] };
      document.modelContext.registerTool({
        name: 'greet',
        description: 'Greets',
        inputSchema,
        execute: (input) => input,
      });
    }),
  );
  expect((await agent.tool(site, 'greet')).inputSchema).toMatchObject({ type: 'object', required: ['first_name'] });
  expect((await agent.run(site, 'greet', { first_name: 'Pip' })).structuredContent).toEqual({ 'first name': 'Pip' });
});
