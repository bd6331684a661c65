// Real MCP clients, set up by `tabmux connect`. Each test plays the model, and checks what it is sent.
import { readFileSync } from 'node:fs';
import { eventually, expect, step, test as base } from '../control/fixtures.js';
import { fromRoot } from '../support/paths.js';
import { CLAUDE_CODE, CODEX_CODE, CODEX_DIRECT, GEMINI } from './clients/clients.js';
import { Model } from './clients/model.js';
import { BODY, DEPOTS, shop } from './clients/shop.js';

const PICTURE = readFileSync(fromRoot('sidebar/static/icon-128.png'), 'base64');
const BUILT_IN = ['list_tabs', 'find_tools', 'call_tool', 'open_page', 'page_read', 'page_act'];
const PAGES_OWN = ['checkout', 'collect', 'export', 'lax', 'photo', 'rate', 'ship', 'strict'];

const lines = (count, words) => Array.from({ length: count }, (_, index) => `${index} ${words}`).join('\n');
/** Clients count in characters, in bytes or in both. */
const TEXTS = {
  '200 KB': lines(8_000, 'kettles, "all" blue;'),
  '90 KB in 32,000 characters': lines(700, '青いやかん'.repeat(8) + '。'),
};

const test = base.extend({
  client: [undefined, { option: true }],

  /** The open shop: its `tab`, and Tabmux's `names` for its tools. */
  shop: async ({ site, visit, agent }, use) => {
    const tab = await visit(site.page(shop, { body: BODY, data: { texts: TEXTS, picture: PICTURE } }));
    await eventually(() => agent.names(site)).toEqual(PAGES_OWN);
    const names = (await agent.tools(site)).map((tool) => [tool._meta['tabmux/name'], tool.name]);
    await use({ tab, names: Object.fromEntries(names) });
  },

  model: async ({ client, chrome, home, shop: _opened }, use) => {
    home.env.TABMUX_HOME = chrome.home.dir;
    expect(await home.cli('connect', client.name)).toMatchObject({ code: 0 });
    const model = new Model();
    try {
      await model.start(client, home);
      await use(model);
    } finally {
      await model.stop();
    }
  },
});

/** All that a model can get of a result: from the client's file, or else through `read_result`. */
async function recover(model, { text }) {
  const file = /(?:saved to:?|full output see:) (\S+\.txt)/.exec(text)?.[1];
  if (file) return readFileSync(file, 'utf8');
  let uri = /tabmux-result:\/\/\w+\/1\b/.exec(text)?.[0];
  if (!uri) return text;
  expect(text, 'the client cuts nothing more').not.toMatch(/tokens truncated/);
  let whole = '';
  while (uri) {
    const part = await model.call('read_result', { uri });
    const [, body, next] = /^([^]*)\n\[(?:The next part is (\S+)|That was the last part\.)\]$/.exec(part.text);
    [whole, uri] = [whole + body, next];
  }
  return whole;
}

for (const client of [CLAUDE_CODE, CODEX_DIRECT, CODEX_CODE, GEMINI]) {
  test.describe(client.title, { tag: '@client' }, () => {
    test.use({ client });

    test("lists the tools, and calls a page's", async ({ model, shop: { names } }) => {
      const tools = await model.tools();
      expect(Object.keys(tools)).toEqual(expect.arrayContaining([...BUILT_IN, ...Object.values(names)]));
      expect(tools[names.lax].description).toContain('The lax tool');
      expect((await model.call(names.lax, { text: 'tea' })).text).toContain('Got text=tea.');
      const indirect = await model.call('call_tool', { name: names.lax, arguments: { text: 'milk' } });
      expect(indirect.text).toContain('Got text=milk.');
    });

    test('tells the model where a tool took the tab', async ({ model, shop: { names }, site }) => {
      const paid = site.page(undefined, { path: '/paid' });
      const { text } = await model.call(names.checkout);
      expect(text).toContain('Ordered.');
      expect(text).toContain(paid);
    });

    for (const [size, whole] of Object.entries(TEXTS)) {
      test(`loses nothing of a result of ${size}`, async ({ model, shop: { names } }) => {
        const recovered = await recover(model, await model.call(names.export, { text: size }));
        expect(recovered.includes(whole), `${recovered.length} of ${whole.length} characters`).toBe(true);
      });
    }

    test('shows the model an image, and the data beside it', async ({ model, shop: { names } }) => {
      expect(await model.call(names.photo)).toEqual({ text: expect.stringContaining('A kettle'), images: [PICTURE] });
    });

    test('reads a page and works it', async ({ model, shop: { tab }, site }) => {
      const booked = [];
      site.route('/book', (request, response) => (booked.push(request.url), response.end()));
      const [handle] = (await model.call('list_tabs')).text.match(tab.handle);
      const { text } = await model.call('page_read', { tab: handle });
      const ref = (label) => new RegExp(`${label} \\[(e\\d+)\\]`).exec(text)[1];
      const steps = [step('fill', ref('textbox "Guest"'), 'Ada'), step('click', ref('button "Book"'))];
      expect((await model.call('page_act', { tab: handle, steps })).text).toContain('Booked for Ada');
      await eventually(() => booked).toEqual(['/book?guest=Ada']);
    });
  });
}

test.describe(GEMINI.title, { tag: '@client' }, () => {
  test.use({ client: GEMINI });

  test('keeps its wait_for_previous from strict and lax tools', async ({ model, shop: { names } }) => {
    const tools = await model.tools();
    for (const name of [names.strict, names.lax]) {
      expect(tools[name].parametersJsonSchema.properties).toHaveProperty('wait_for_previous');
      expect((await model.call(name, { text: 'tea', wait_for_previous: true })).text).toContain('Got text=tea.');
    }
  });
});

for (const client of [CODEX_DIRECT, CODEX_CODE]) {
  test.describe(client.title, { tag: '@client' }, () => {
    test.use({ client });

    test('offers numbers as numbers, and all choices of a form', async ({ model, shop: { names } }) => {
      const tools = await model.tools();
      const offered = (name) => JSON.stringify(tools[names[name]]);
      expect(offered('rate')).toMatch(/"stars":\{"type":"(number|integer)"|stars\?: 1 \| 2;/);
      expect(offered('ship')).toMatch(/s1\W+By sea.*s2\W+By air/);
      expect([...new Set(offered('collect').match(/\bd\d+\b/g))]).toEqual(DEPOTS);
    });

    test('gives the model the whole instructions', async ({ model, agent }) => {
      expect(JSON.stringify(model.request)).toContain(JSON.stringify(agent.mcp.getInstructions()).slice(1, -1));
    });
  });
}
