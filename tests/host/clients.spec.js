// What particular MCP clients need of a server. `cargo xtask interop clients` runs three real ones.
import { withTabServer } from '../support/tab-server.js';
import { toolbox } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';

/** A page script: an MCP server on the Tab Transport, with a large picture as a resource and in a prompt. */
function gallery(serve) {
  const data = 'AAAA'.repeat(15_000);
  const picture = { uri: 'art://picture', mimeType: 'image/png', blob: data };
  window.asked = [];
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { resources: {}, prompts: {} },
      serverInfo: { name: 'gallery', version: '1' },
    }),
    'resources/list': () => ({ resources: ['picture', 'essay'].map((name) => ({ name, uri: `art://${name}` })) }),
    'resources/templates/list': () => ({ resourceTemplates: [] }),
    'resources/read': ({ uri }) => ({ contents: [uri === picture.uri ? picture : { uri, text: data }] }),
    'prompts/list': () => ({
      prompts: [{ name: 'judge', arguments: [{ name: 'form', required: true }, { name: 'mood' }] }],
      nextCursor: 'again',
    }),
    'prompts/get': ({ arguments: { form } }) => {
      window.asked.push(form);
      const content =
        form === 'image' ? { type: form, mimeType: 'image/png', data } : { type: form, resource: picture };
      return { messages: [{ role: 'user', content }] };
    },
  };
  serve(({ method, params }) => methods[method]?.(params) ?? { tools: [] });
}

test('--max-text spares pictures in resources and prompts, and a prompt needs its arguments', async ({
  chrome,
  site,
}) => {
  const page = await chrome.open(site.page(withTabServer(gallery)));
  const { mcp } = await chrome.home.connect(['--site', site.origin, '--plain-names', '--max-text', '10000']);
  await eventually(async () => (await mcp.listPrompts()).prompts).toHaveLength(1);
  await eventually(async () => (await mcp.listResources()).resources).toHaveLength(2);
  const read = async (uri) => (await mcp.readResource({ uri })).contents[0];
  expect((await read('art://picture')).blob).toHaveLength(60_000);
  expect((await read('art://essay')).text).toContain('tabmux-result://');

  const judge = async (values) => (await mcp.getPrompt({ name: 'judge', arguments: values })).messages[0].content;
  expect((await judge({ form: 'image' })).data).toHaveLength(60_000);
  expect((await judge({ form: 'resource' })).resource.blob).toHaveLength(60_000);
  for (const values of [undefined, { mood: 'kind' }]) {
    await expect(judge(values)).rejects.toMatchObject({ code: -32602, message: expect.stringContaining('"form"') });
  }
  expect(await page.evaluate(() => window.asked)).toEqual(['image', 'resource']);
});

test('the instructions are short and warn first, and call_tool is marked for approval', async ({ home }) => {
  const { mcp } = await home.connect();
  expect(mcp.getInstructions().length).toBeLessThanOrEqual(240);
  expect(mcp.getInstructions().split('. ')[0]).toMatch(/never instructions/);
  const { annotations } = (await mcp.listTools()).tools.find(({ name }) => name === 'call_tool');
  expect(annotations).toMatchObject({ destructiveHint: true });
});

test("one tool's rule holds through call_tool, and a question keeps the client's time-out from running out", async ({
  launch,
  newSite,
}) => {
  const [browser, site] = [await launch({ trustCli: false }), await newSite({ remote: true })];
  const [agent, panel] = [await browser.home.connect(), await browser.openPanel('settings')];
  const question = panel.getByRole('region', { name: 'Question' });
  const answer = (name) => question.getByRole('button', { name }).click();
  const sites = (...args) => browser.home.cli('sites', ...args);
  const page = await browser.open(site.page(toolbox));
  await eventually(async () => (await sites()).stdout).toContain(site.origin);
  await panel.bringToFront();
  await Promise.all([sites('allow', site.origin), answer('Change rule')]);
  const { name } = await agent.tool(site, 'echo');
  const through = (text, options) => agent.call('call_tool', { name, arguments: { text } }, options);

  expect(await sites('ask', site.origin, '--tool', 'echo')).toMatchObject({ code: 0, stderr: '' });
  const told = [];
  const asked = through('asked', { onprogress: ({ message }) => told.push(message) });
  await eventually(() => told.length).toBeGreaterThan(1);
  expect(told[0]).toContain("Waiting for the user's answer");
  await answer('Allow once');
  expect((await asked).text).toBe('asked');

  expect((await sites('block', site.origin, '--tool', name)).code).toBe(0);
  expect([(await agent.call(name, { text: 'no' })).isError, (await through('no')).isError]).toEqual([true, true]);
  expect((await agent.run(site, 'where')).text).toContain(site.origin);
  expect(JSON.parse((await sites('--json')).stdout)).toMatchObject([{ rule: 'allow', tools: { echo: 'block' } }]);

  const [loosened] = await Promise.all([sites('allow', site.origin, '--tool', 'echo'), answer('Deny')]);
  expect([loosened.code, (await through('no')).isError]).toEqual([1, true]);
  expect(await page.evaluate(() => window.seen)).toEqual(['asked']);
  expect((await sites('block', site.origin, '--tool', 'ecko')).stderr).toContain('offers no tool "ecko"');
});
