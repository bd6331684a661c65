import { eventually, expect, test } from './fixtures.js';
import { ORIGIN, listed, text } from './stand-in.js';

const many = (count, options) => Array.from({ length: count }, (_, index) => listed(`tool${index}`, options));
const pageTools = async (agent) =>
  (await agent.mcp.listTools()).tools.filter((tool) => tool._meta?.['tabmux/origin']).map((tool) => tool.name);
const mail = { origin: 'https://mail.example' };

test('a long list comes in pages, and a foreign cursor is refused', async ({ home, standIn }) => {
  await standIn({ tools: many(2100) });
  const agent = await home.connect();
  expect((await agent.mcp.listTools({ cursor: '' })).nextCursor).toBeDefined();
  const names = await agent.names({ origin: ORIGIN });
  expect([names.length, new Set(names).size]).toEqual([2100, 2100]);
  await expect(agent.mcp.listTools({ cursor: 'nonsense' })).rejects.toMatchObject({ code: -32602 });
});

test('a burst of registrations is announced in a few notifications, the last after its end', async ({
  home,
  standIn,
}) => {
  const browser = await standIn();
  const agent = await home.connect();
  await agent.mcp.listTools();
  let known = [];
  agent.mcp.removeNotificationHandler('notifications/tools/list_changed');
  agent.mcp.fallbackNotificationHandler = async () => {
    agent.listChanges++;
    known = await pageTools(agent).catch(() => known);
  };
  browser.send(...many(1000).map((tool) => ({ catalog: { tools: { put: [tool], remove: [] } } })));
  await eventually(() => known.length).toBe(1000);
  expect(agent.listChanges).toBeLessThanOrEqual(10);
});

test('--site and --tool hide the rest by every route', async ({ home, standIn }) => {
  const hidden = [listed('buy'), listed('search', mail)];
  const browser = await standIn({ tools: [listed('search'), ...hidden] });
  const agent = await home.connect(['--site', 'Shop.Example', '--tool', 'sea*']);
  expect(await pageTools(agent)).toEqual(['shop_example__search']);
  const shown = (await agent.call('list_tabs')).text + (await agent.call('find_tools', { query: '' })).text;
  for (const { name } of hidden) {
    expect(shown).not.toContain(name);
    expect((await agent.call(name)).isError).toBe(true);
    expect((await agent.call('call_tool', { name })).isError).toBe(true);
  }
  expect((await agent.call('open_page', { url: mail.origin })).text).toContain('not allowed');
  const acts = browser.all('request').filter(({ request }) => !['ping', 'servers'].includes(request));
  expect([...browser.all('call'), ...acts]).toEqual([]);
});

test('--max-tools lists the latest tab’s tools, and the built-in ones reach the rest', async ({ home, standIn }) => {
  const browser = await standIn({ tools: many(300, mail) });
  browser.open(listed('buy'));
  const agent = await home.connect(['--max-tools', '6']);
  await eventually(() => pageTools(agent)).toEqual(['mail_example__tool0', 'shop_example__buy']);
  const [{ name }] = (await agent.call('find_tools', { query: 'tool299' })).structuredContent.tools;
  expect(name).toBe('mail_example__tool299');
  expect((await agent.call('call_tool', { name, arguments: { result: text('ran') } })).text).toBe('ran');
});

test('--plain-names keeps the names that clients take and built-in tools leave free', async ({ home, standIn }) => {
  const browser = await standIn({ tools: [listed('buy'), listed('list_tabs'), listed('3d')] });
  const agent = await home.connect(['--site', ORIGIN, '--plain-names']);
  expect(await pageTools(agent)).toEqual(['buy', 'shop_example__3d', 'shop_example__list_tabs']);
  await agent.call('buy', { result: text('ran') });
  expect(browser.all('call')[0].operation.callTool.name).toBe('shop_example__buy');
});

test('the built-in tools name a wrong argument', async ({ home }) => {
  const agent = await home.connect();
  for (const [name, args, field] of [
    ['find_tools', {}, 'query'],
    ['call_tool', { name: 'x', arguments: [] }, 'arguments'],
    ['call_tool', { name: 'x', tab: 3 }, 'tab'],
    ['open_page', { url: 'file:///notes.html' }, 'url'],
  ]) {
    expect((await agent.call(name, args)).text).toContain(`Invalid argument "${field}"`);
  }
});
