import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, expect, test } from './fixtures.js';
import { listed, text } from './stand-in.js';

const echo = listed('echo');
const sockets = (home) => readdirSync(join(home.env.TABMUX_HOME, 'sockets'));

test('with no browser, the built-in tools say so', async ({ home }) => {
  const agent = await home.connect();
  expect((await agent.mcp.listTools()).tools.map((tool) => tool.name)).toEqual([
    'list_tabs',
    'find_tools',
    'call_tool',
    'open_page',
    'page_act',
    'page_read',
    'page_screenshot',
    'propose_script',
    'request_access',
    'save_tool',
  ]);
  expect((await agent.call('list_tabs')).structuredContent).toMatchObject({
    tabs: [],
    notice: expect.stringContaining('No browser'),
  });
  for (const [name, args] of [
    [echo.name],
    ['call_tool', { name: echo.name }],
    ['open_page', { url: 'http://localhost/' }],
  ]) {
    const result = await agent.call(name, args);
    expect([result.isError, result.text]).toEqual([true, expect.stringContaining('No browser')]);
  }
});

test('the host takes Firefox’s arguments, keeps its socket private, and ends with its input', async ({
  home,
  standIn,
}) => {
  const browser = await standIn({ tools: [echo], args: ['/any/manifest.json', 'tabmux@tabmux.dev'] });
  expect(statSync(join(home.dir, 'sockets')).mode & 0o777).toBe(0o700);
  expect(await (await home.connect()).names(echo)).toEqual(['echo']);
  expect(await browser.close()).toBe(0);
  expect(sockets(home)).toEqual([]);
});

test('a home too long for a socket address works', async ({ home, standIn }) => {
  home.env.TABMUX_HOME = join(home.dir, 'long'.repeat(50));
  await standIn({ tools: [echo] });
  expect(sockets(home)).toHaveLength(1);
  expect((await (await home.connect()).call(echo.name, { result: text('hi') })).text).toBe('hi');
});

test('a killed host ends its calls, loses its socket, and the next call waits for its successor', async ({
  home,
  standIn,
}) => {
  const first = await standIn({ tools: [echo] });
  const agent = await home.connect();
  const running = agent.call(echo.name);
  await eventually(() => first.all('call')).toHaveLength(1);
  first.host.kill('SIGKILL');
  expect((await running)._meta['tabmux/error']).toBe('outcomeUnknown');

  const waiting = agent.call(echo.name, { result: text('back') });
  await eventually(() => sockets(home)).toEqual([]);
  const second = await standIn({ tools: [echo] });
  expect((await waiting).text).toBe('back');
  expect(second.all('call')).toHaveLength(1);
});

test('clients whose ids collide get their own answers, and one that quits cancels its call', async ({
  home,
  standIn,
}) => {
  const browser = await standIn({ tools: [echo] });
  const [ann, bob] = [await home.connect([], 'ann'), await home.connect([], 'bob')];
  const calls = [ann.call(echo.name), bob.call(echo.name).catch(() => 'closed')];
  await eventually(() => browser.all('call')).toHaveLength(2);
  const idOf = (name) => browser.all('call').find((call) => call.caller.client === name).id;
  await eventually(() => browser.all('clients').at(-1)).toEqual(['ann', 'bob']);

  await bob.mcp.close();
  await eventually(() => browser.all('cancel')).toEqual([idOf('bob')]);
  await eventually(() => browser.all('clients').at(-1)).toEqual(['ann']);
  browser.reply(idOf('bob'), text('for bob'));
  browser.reply(idOf('ann'), text('for ann'));
  expect((await calls[0]).text).toBe('for ann');
});

test('a tool of two profiles runs only in a named tab', async ({ home, standIn }) => {
  const browsers = [
    await standIn({ tools: [echo], label: 'work' }),
    await standIn({ tools: [echo], label: 'private' }),
  ];
  const agent = await home.connect();
  const args = { result: text('ran') };
  expect(await agent.names(echo)).toEqual(['echo']);
  expect((await agent.call(echo.name, args)).text).toMatch(/name one tab: "work".*"private"/);
  expect((await agent.call('call_tool', { name: echo.name, arguments: args, tab: 'gone' })).isError).toBe(true);
  expect((await agent.call('call_tool', { name: echo.name, arguments: args, tab: 'private' })).text).toBe('ran');
  expect(browsers.map((browser) => browser.all('call').length)).toEqual([0, 1]);
});

test('open_page goes on to another profile only after a refusal by rule', async ({ home, standIn }) => {
  const first = await standIn({ tools: [echo], label: 'work' });
  const second = await standIn({ tools: [listed('read', { origin: 'https://mail.example' })], label: 'private' });
  const agent = await home.connect();
  const failNext = async (browser, kind) => {
    await eventually(() => browser.all('call')).toHaveLength(1);
    browser.fail(browser.all('call')[0].id, kind);
    browser.heard = [];
  };

  const timedOut = agent.call('open_page', { url: echo.origin });
  await failNext(first, 'timedOut');
  expect([(await timedOut)._meta['tabmux/error'], second.all('call')]).toEqual(['timedOut', []]);

  const refused = agent.call('open_page', { url: echo.origin });
  await failNext(first, 'notAllowed');
  await failNext(second, 'unavailable');
  expect(await refused).toMatchObject({ ...text('private: unavailable'), _meta: { 'tabmux/error': 'unavailable' } });
});

for (const [protocol, fix] of [
  [0, 'Update the extension'],
  [2, 'Update tabmux'],
]) {
  test(`an extension of protocol ${protocol} is told: ${fix}`, async ({ home, standIn }) => {
    await standIn({ protocol });
    expect((await (await home.connect()).call('list_tabs')).text).toContain(fix);
    expect(await home.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining(`Fix: ${fix}`) });
  });
}
