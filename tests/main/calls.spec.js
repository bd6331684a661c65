import { eventually, expect, test } from '../support/fixtures.js';
import { oneTool, toolbox, TOOLBOX } from '../support/toolbox.js';

test('tools come and go with their tab, under the same names', async ({ chrome, agent, site }) => {
  const url = site.page(toolbox);
  const label = new URL(site.origin).host.replace(/[.:]/g, '_');
  const listed = async () => (await agent.tools(site)).map((tool) => tool.name).sort();
  const names = TOOLBOX.map((name) => `${label}__${name}`);

  const page = await chrome.open(url);
  await eventually(listed).toEqual(names);
  await eventually(() => agent.listChanges).toBeGreaterThan(0);
  await page.goto(site.page(oneTool, { data: 'other' }));
  await eventually(listed).toEqual([`${label}__other`]);
  await page.goto(site.page());
  await eventually(listed).toEqual([]);
  await page.goto(url);
  await eventually(listed).toEqual(names);
  const second = await chrome.open(url);
  await page.close();
  await eventually(listed).toEqual(names);
  await second.close();
  await eventually(listed).toEqual([]);
});

test('whatever a tool returns becomes an MCP result', async ({ chrome, agent, site }) => {
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
  const page = await chrome.open(site.page(toolbox));
  await page.evaluate((block) => {
    add('content', () => ({ content: [block] }));
    add('object', async () => ({ total: 3 }));
    add('nothing', () => {});
    add('throws', () => Promise.reject(new Error('the stock is empty')));
  }, image);

  expect((await agent.run(site, 'echo', { text: '{"a":1}' })).content).toEqual([{ type: 'text', text: '{"a":1}' }]);
  expect((await agent.run(site, 'content')).content).toEqual([image]);
  const object = await agent.run(site, 'object');
  expect([object.structuredContent, JSON.parse(object.text)]).toEqual([{ total: 3 }, { total: 3 }]);
  expect((await agent.run(site, 'nothing')).isError).toBeFalsy();
  const thrown = await agent.run(site, 'throws');
  expect([thrown.isError, thrown.text]).toEqual([true, expect.stringContaining('the stock is empty')]);
});

test('wrong arguments name the field and never reach the page', async ({ chrome, agent, site }) => {
  const page = await chrome.open(site.page(toolbox));
  for (const args of [{}, { text: 5 }]) {
    const result = await agent.run(site, 'echo', args);
    expect([result.isError, result.text]).toEqual([true, expect.stringContaining('text')]);
  }
  expect(await page.evaluate(() => seen)).toEqual([]);
});

test('an unknown tool is named in the error', async ({ agent }) => {
  const said = await agent.call('nowhere__nothing').then((result) => result.isError && result.text, String);
  expect(said).toContain('nowhere__nothing');
});

test('a tab closed during a call ends it', async ({ chrome, agent, site }) => {
  const page = await chrome.open(site.page(toolbox));
  const call = agent.run(site, 'hang');
  await page.waitForFunction(() => seen.length);
  await page.close();
  const result = await call;
  expect([result.isError, result.text]).toEqual([true, expect.stringMatching(/closed.*outcome is unknown/)]);
});

test('a call goes to the tab focused last, unless it names one', async ({ chrome, agent, site }) => {
  const url = site.page(toolbox);
  const first = await chrome.open(`${url}?first`);
  await chrome.open(`${url}?second`);
  await eventually(async () => (await agent.run(site, 'where')).text).toBe(`${url}?second`);
  const tab = (await agent.run(site, 'where'))._meta['tabmux/tab'];

  await first.bringToFront();
  await eventually(async () => (await agent.run(site, 'where')).text).toBe(`${url}?first`);
  const { name } = await agent.tool(site, 'where');
  expect((await agent.call('call_tool', { name, arguments: {}, tab })).text).toBe(`${url}?second`);
});

test('two clients work at once with nothing but HOME, and 8 MB arrives intact', async ({ newHome, launch, site }) => {
  const home = await newHome({ tabmuxHome: false });
  const browser = await launch({ home });
  const page = await browser.open(site.page(toolbox));
  const agents = [await home.connect(), await home.connect()];
  const { name } = await agents[1].tool(site, 'echo');
  await agents[0].tool(site, 'echo');

  const texts = Array.from({ length: 200 }, (_, index) => `call ${index}`);
  const results = await Promise.all(texts.map((text, index) => agents[index % 2].call(name, { text })));
  expect(results.map((result) => result.text)).toEqual(texts);

  // Sixteen bytes of UTF-8, half a million times.
  const unit = 'naïve 語😀 .';
  await page.evaluate((text) => void add('big', () => text.repeat(500_000)), unit);
  expect((await agents[0].run(site, 'big')).text === unit.repeat(500_000)).toBe(true);
  const large = unit.repeat(200_000);
  expect((await agents[1].call(name, { text: large })).text === large).toBe(true);
});

test('a client that starts first picks up the browser, and the browser a host installed later', async ({
  home,
  launch,
  site,
}) => {
  const agent = await home.connect();
  expect((await agent.call('list_tabs')).text).toMatch(/no browser/i);

  const browser = await launch({ installHost: false });
  await browser.open(site.page(toolbox));
  await browser.installHost();
  expect((await agent.run(site, 'echo', { text: 'found' })).text).toBe('found');
});
