// What a page gets before it uses WebMCP, and while the rest is on its way.
import { oneTool } from '../support/toolbox.js';
import { eventually, expect, expectNames, test } from './fixtures.js';

/** The extension's scripts in the tab, by their names. */
async function scriptsOf(page) {
  const [session, names] = [await page.context().newCDPSession(page), new Set()];
  session.on('Debugger.scriptParsed', ({ url }) => url.startsWith('chrome-extension:') && names.add(url.split('/')[3]));
  await session.send('Debugger.enable');
  await session.detach();
  return [...names].toSorted();
}

test('a page and its frames load the stubs alone, until one of them uses WebMCP', async ({ chrome, agent, site }) => {
  const busy = () => {
    window.knows = 'modelContext' in document;
    for (const key in navigator) void navigator[key];
    document.body.append(document.createElement('form'), document.createElement('iframe'));
    postMessage({ type: 'mcp' });
    throw new Error('An ordinary fault');
  };
  const page = await chrome.open(
    site.page(busy, { body: `<iframe src="${site.page()}"></iframe><form><input name="q"></form>` }),
  );
  expect(await page.evaluate(() => knows)).toBe(true);
  expect(await scriptsOf(page)).toEqual(['page-stub.js', 'relay-stub.js']);

  await page.frames()[1].evaluate(oneTool, 'framed');
  expect((await agent.run(site, 'framed')).text).toBe('framed');
  expect(await scriptsOf(page)).toEqual(['page-stub.js', 'page.js', 'relay-stub.js', 'relay.js']);
});

test('what the older APIs answer at once is right before the rest has come', async ({ visit, agent, site }) => {
  const page = await visit(() => {
    const { modelContext: context, modelContextTesting: testing } = navigator;
    const tool = (name) => ({ name, description: 'A tool', inputSchema: { type: 'object' }, execute: () => name });
    const controller = new AbortController();
    context.registerTool(tool('replaced'));
    context.provideContext({ tools: [tool('provided'), tool('by_name')] });
    context.registerTool(tool('by_signal'), { signal: controller.signal }).catch(() => {});
    context.registerTool(tool('by_handle')).unregister();
    context.registerPrompt({ name: 'greet', get: () => 'Hello' });
    controller.abort();
    context.unregisterTool('by_name');
    window.seen = [testing.listTools().map(({ name, inputSchema }) => name + inputSchema)];
    seen.push(context.listPrompts().map(({ name }) => name));
    try {
      context.unregisterTool('by_name');
    } catch ({ name }) {
      seen.push(name);
    }
  });
  expect(await page.evaluate(() => seen)).toEqual([['provided{"type":"object"}'], ['greet'], 'InvalidStateError']);
  await expectNames(agent, site, ['provided']);
});

test('methods, handles and objects that a page has kept from before still work', async ({ visit, agent, site }) => {
  const page = await visit(() => {
    window.register = document.modelContext.registerTool.bind(document.modelContext);
    const reused = { description: 'A tool', inputSchema: { type: 'object', properties: { id: {} } } };
    window.handles = ['first', 'second'].map((name) => {
      reused.inputSchema.properties.id.description = name;
      return register(Object.assign(reused, { name, execute: () => name }));
    });
    class Counter {
      #count = 7;
      get name() {
        return 'counter';
      }
      get description() {
        return 'A tool';
      }
      execute() {
        return this.#count;
      }
    }
    register(new Counter());
  });
  for (const name of ['first', 'second']) {
    expect((await agent.run(site, name)).text).toBe(name);
    expect((await agent.tool(site, name)).inputSchema.properties.id.description).toBe(name);
  }
  await page.evaluate(() => {
    handles[0].unregister();
    return register({ name: 'third', description: 'A tool', execute: () => 'third' });
  });
  await expectNames(agent, site, ['counter', 'second', 'third']);
});

test('a page may replace built-ins and rewrite its document before its first use', async ({ visit, agent, site }) => {
  const page = await visit();
  await page.evaluate(() => {
    document.open();
    document.write('<p>Rewritten</p>');
    document.close();
    Date.now = () => Infinity;
    window.queueMicrotask = window.CustomEvent = window.setTimeout = Promise.withResolvers = undefined;
    JSON.stringify = () => 'nonsense';
    document.modelContext.registerTool({ name: 'late', description: 'A tool', execute: () => 'late' });
  });
  expect((await agent.run(site, 'late')).text).toBe('late');
});

test('a registration ends even in a sandbox, and after the worker has stopped', async ({ launch, home, site }) => {
  const browser = await launch();
  const page = await browser.open(
    site.page(undefined, { body: `<iframe sandbox="allow-scripts" src="${site.page()}"></iframe>` }),
  );
  const register = () =>
    document.modelContext.registerTool({ name: 'woken', description: 'A tool', execute: () => 'woken' }).then(
      () => 'registered',
      ({ name }) => name,
    );
  expect(await page.frames()[1].evaluate(register)).toMatch(/^(NotAllowed|Security)Error$/);
  await browser.stopWorker();
  expect(await page.evaluate(register)).toBe('registered');
  const agent = await home.connect();
  await eventually(async () => (await agent.run(site, 'woken')).text).toBe('woken');
});
