// A page's tools as the proxy's clients get them, beside what the extension makes of the same.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromRoot } from '../support/paths.js';
import { allowUserScripts } from '../userscripts/support.js';
import { eventually, expect, signedIn, test } from './fixtures.js';

const text = (words) => ({ type: 'text', text: words });
const CASES = {
  thrown_object: { throws: { message: 'Out of stock' } },
  thrown_data: { throws: { code: 7 } },
  thrown_text: { throws: 'Closed today' },
  error_flag: { returns: { isError: true, message: 'Out of stock' } },
  error_text: { returns: { isError: true, content: 'Out of stock' } },
  error_result: { returns: { isError: true, content: [text('Out of stock')] } },
  empty_content: { returns: { content: [], title: 'Draft' } },
  rich_text: { returns: { type: 'paragraph', content: [text('Hello')] } },
  any_value: { inputSchema: { type: 'object', properties: { x: true, y: false } }, returns: 'ran' },
  type_list: { inputSchema: { type: ['object'] }, returns: 'ran' },
  schema_text: { inputSchema: '{"type": "object"}', returns: 'ran' },
  list_output: { outputSchema: { type: 'array' }, returns: [1] },
};

test('definitions, results and errors mean the same through the proxy as through the extension', async ({
  chrome,
  agent: local,
  app,
  site,
  devProxy,
}) => {
  const { page, agent: remote } = await signedIn(chrome, app(), devProxy);
  await page.evaluate(async (cases) => {
    for (const [name, { throws, returns, ...schemas }] of Object.entries(cases)) {
      const execute = () => returns ?? Promise.reject(throws);
      await window.client.registerTool({ name, description: name, ...schemas, execute });
    }
  }, CASES);
  expect(await remote.toolNames()).toEqual(expect.arrayContaining(Object.keys(CASES)));
  const gist = (result) => [
    Boolean(result.isError),
    result.isError ? /Out of stock|"code":7|Closed today/.exec(result.text)[0] : result.text,
  ];
  for (const name of Object.keys(CASES)) {
    expect(gist(await remote.call(name)), name).toEqual(gist(await local.run(site, name)));
  }
  expect([
    (await remote.call('any_value', { x: [1] })).text,
    (await remote.call('any_value', { y: 1 })).isError,
  ]).toEqual(['ran', true]);
});

test('a list or events past the message limit give what fits', async ({ plain, app, startProxy }) => {
  const { page, agent } = await signedIn(plain, app(), await startProxy('--max-message', '200000'));
  await page.evaluate(async () => {
    const add = (name, length) => window.client.registerTool({ name, description: 'x'.repeat(length), execute() {} });
    await Promise.all([add('vast', 250_000), add('small', 9)]);
    for (let index = 0; index < 10; index++) {
      await window.client.storeEvent({ type: 'custom', metadata: { index, text: '"é'.repeat(10_000) } });
    }
  });
  expect((await agent.toolNames()).slice(-2)).toEqual(['list_browser_tabs', 'small']);
  const { events, notice } = await agent.json('get_user_events');
  expect([events.map(({ metadata }) => metadata.index), notice]).toEqual([
    [9, 8, 7],
    expect.stringContaining('endTime'),
  ]);
});

function offer(name) {
  window.removal = new AbortController();
  const tool = { name, description: 'From the page', execute: () => `${name} of the page` };
  return document.modelContext.registerTool(tool, { signal: window.removal.signal });
}

const POLYFILL = fromRoot('node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js');

for (const context of ["the SDK's", "a polyfill's", "the browser's"]) {
  test(`tools of ${context} modelContext are served, to the user they were registered for`, async ({
    plain,
    launch,
    app,
    site,
    devProxy: proxy,
  }) => {
    const polyfill = `<script src="${site.file('/polyfill.js', 'text/javascript', readFileSync(POLYFILL))}"></script>`;
    const browser =
      context === "the browser's" ? await launch({ extension: null, installHost: false, native: true }) : plain;
    const { page, agent } = await signedIn(browser, app({ body: context === "a polyfill's" ? polyfill : '' }), proxy);
    const ofPage = async (client) => (await client.toolNames()).slice(5);
    await page.evaluate(offer, 'one');
    await eventually(() => ofPage(agent)).toEqual(['one']);
    expect((await agent.call('one')).text).toBe('one of the page');
    await page.evaluate(() => window.client.registerTool({ name: 'one', description: 'Own', execute: () => 'own' }));
    expect((await agent.call('one')).text).toBe('own');
    await page.evaluate(() => window.client.unregisterTool('one'));
    await eventually(async () => (await agent.call('one')).text).toBe('one of the page');

    const token = await proxy.token('bo');
    const restart = (options) => (window.client.close(), window.client.init(options).then(() => {}));
    await page.evaluate(restart, { backendWsUrl: proxy.wsUrl, token });
    await page.evaluate(offer, 'two');
    const next = await proxy.connect(token);
    await eventually(() => ofPage(next)).toEqual(['two']);
    await page.evaluate(() => window.removal.abort());
    await eventually(() => ofPage(next)).toEqual([]);

    await page.evaluate(restart, { backendWsUrl: proxy.wsUrl, token, modelContext: false });
    await page.evaluate(offer, 'three');
    await page.evaluate(() => window.client.registerTool({ name: 'own', description: 'Own', execute() {} }));
    await eventually(() => ofPage(next)).toEqual(['own']);
  });
}

test("a userscript's tool is not given to the site's proxy", async ({ launch, app, site, devProxy }) => {
  const chrome = await launch();
  const agent = await chrome.home.connect();
  const script = join(chrome.home.dir, 'mine.user.js');
  const head = ['==UserScript==', '@name Mine', `@match ${site.origin}/*`, '@grant none', '==/UserScript=='];
  writeFileSync(script, `${head.map((line) => `// ${line}\n`).join('')}(${offer})('mine');`);
  await allowUserScripts(chrome);
  expect(await chrome.home.cli('script', 'add', script)).toMatchObject({ code: 0 });
  const { page, agent: remote } = await signedIn(chrome, app(), devProxy);
  await agent.tool(site, 'mine');
  await page.evaluate(offer, 'theirs');
  await eventually(async () => (await remote.toolNames()).slice(5)).toEqual(['theirs']);
});
