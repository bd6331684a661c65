// What an agent is told beside a result, in whichever half of it its client shows.
import { eventually, expect, test } from '../support/fixtures.js';

function desk() {
  const add = (name, execute, rest) =>
    document.modelContext.registerTool({ name, description: 'A tool', execute, ...rest });
  const closed = { type: 'object', properties: { id: { type: 'number' } }, additionalProperties: false };
  const move = ({ to }) => (history.pushState(null, '', to), { id: 7 });
  window.written = [];
  add('move', move, { outputSchema: closed });
  add('move_too', move, { outputSchema: { allOf: [{ $ref: '#/$defs/it' }], $defs: { it: closed } } });
  add('both', () => ({ content: [{ type: 'text', text: 'Booked' }], structuredContent: { id: 7 } }), {
    outputSchema: closed,
  });
  add('read', () => location.search, { annotations: { readOnlyHint: true } });
  add('write', ({ body }) => ({ count: written.push(body) }), {
    inputSchema: { type: 'object', properties: { body: { type: 'string' } } },
  });
}

const halves = (result) => [result.text, JSON.stringify(result.structuredContent)];

test('each half of a result has all the data and every notice', async ({ chrome, agent, site }) => {
  await chrome.open(site.page(desk));
  for (const name of ['move', 'move_too']) {
    const moved = await agent.run(site, name, { to: `/${name}` });
    expect(moved.structuredContent.id).toBe(7);
    for (const half of halves(moved)) expect(half).toContain(`now at ${site.origin}/${name}`);
  }
  for (const half of halves(await agent.run(site, 'both'))) expect(half).toMatch(/Booked.*"id":7|"id":7.*Booked/s);
  for (const half of halves(await agent.run(site, 'write', { bdy: 'Hello' })))
    expect(half).toMatch(/bdy.*It has: body/);
  const { name } = await agent.tool(site, 'write');
  for (const half of halves(await agent.call('call_tool', { name, args: {} }))) expect(half).toMatch(/has no .*args/);
});

test('no credential in an address reaches the agent', async ({ chrome, agent, site }) => {
  const page = await chrome.open(site.page(desk));
  await page.evaluate(() => (document.title = ''));
  const moved = await agent.run(site, 'move', { to: '/back?q=tea&code=hunter2#access_token=hunter2' });
  const opened = await agent.call('open_page', { url: `${site.page(desk)}?q=tea&session=hunter2` });
  const tabs = await agent.call('list_tabs');
  for (const told of [moved, opened, tabs].map((result) => JSON.stringify(result))) {
    expect(told).toContain('q=tea');
    expect(told).not.toContain('hunter2');
  }
});

test('a write does not follow the focus to another tab unseen', async ({ chrome, agent, site }) => {
  const url = site.page(desk);
  const first = await chrome.open(`${url}?first`);
  const home = (await agent.run(site, 'write', { body: '1' }))._meta['tabmux/tab'];
  const second = await chrome.open(`${url}?second`);
  const focus = async (page) => {
    await page.bringToFront();
    const front = async () => (await agent.call('list_tabs')).structuredContent.tabs[0].url;
    await eventually(front).toBe(page.url());
  };
  await focus(second);

  const refused = await agent.run(site, 'write', { body: 'lost' });
  expect(refused).toMatchObject({ isError: true, text: expect.stringMatching(/did not run.*\?second.*\?first/) });
  expect(refused.text).toContain(home);
  expect((await agent.run(site, 'write', { body: '2' })).isError).toBeFalsy();
  expect([await first.evaluate(() => written), await second.evaluate(() => written)]).toEqual([['1'], ['2']]);

  await focus(first);
  expect((await agent.run(site, 'read')).text).toMatch(/^\?first\nThis ran in .*\?first.*\?second/);
  await focus(second);
  const newcomer = await chrome.home.connect();
  expect((await newcomer.run(site, 'write', { body: '3' })).text).toBe('{"count":2}');
});
