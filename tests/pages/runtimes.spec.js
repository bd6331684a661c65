// Pages that bring a runtime of their own, tested with the published packages.
import { bundleTag, eventually, expect, expectNames, packageTag, test } from './fixtures.js';

function registerGreeter() {
  window.controller = new AbortController();
  navigator.modelContext.registerTool(
    {
      name: 'greet',
      description: 'Greets',
      inputSchema: { type: 'object', properties: { who: { type: 'string' } }, required: ['who'] },
      outputSchema: { type: 'object', properties: { text: { type: 'string' } } },
      annotations: { idempotentHint: true },
      execute: ({ who }) => ({ content: [{ type: 'text', text: `Hello ${who}` }], structuredContent: { text: who } }),
    },
    { signal: controller.signal },
  );
}

/** Calls `greet` as a client in the page would, over the Tab Transport. */
function greetOverTransport() {
  const post = (payload) =>
    postMessage({ channel: 'mcp-default', type: 'mcp', direction: 'client-to-server', payload });
  return new Promise((resolve) => {
    addEventListener(
      'message',
      ({ data: { payload } }) => payload.id === 1 && !payload.method && resolve(payload.result?.content[0].text),
    );
    post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'greet', arguments: { who: 'page' } } });
  });
}

const GLOBALS = ['@mcp-b/global', 'mcp-b-global-1.6', 'mcp-b-global-1.2'];

for (const name of [...GLOBALS, '@mcp-b/webmcp-polyfill']) {
  test(`${name}: a tool is listed once, runs, and can be removed`, async ({ visit, agent, site }) => {
    const page = await visit(registerGreeter, { body: packageTag(site, name) });

    await eventually(() => agent.tools(site)).toMatchObject([
      { outputSchema: { type: 'object' }, annotations: { idempotentHint: true } },
    ]);
    expect((await agent.run(site, 'greet', { who: 'agent' })).content[0].text).toBe('Hello agent');
    if (GLOBALS.includes(name)) expect(await page.evaluate(greetOverTransport)).toContain('Hello page');

    await page.evaluate(
      (old) => (old ? navigator.modelContext.unregisterTool('greet') : controller.abort()),
      name.includes('-1.'),
    );
    await expectNames(agent, site, []);
  });
}

for (const name of GLOBALS) {
  test(`${name}: resources and prompts can be read`, async ({ visit, agent, site }) => {
    const uri = `notes://${site.port}/today`;
    await visit(
      (uri) => {
        navigator.modelContext.registerResource({
          uri,
          name: uri,
          read: async () => ({ contents: [{ uri, text: 'Water the fern' }] }),
        });
        navigator.modelContext.registerPrompt({
          name: 'plan',
          description: uri,
          argsSchema: { type: 'object', properties: { day: { type: 'string' } }, required: ['day'] },
          get: async () => ({ messages: [{ role: 'user', content: { type: 'text', text: 'Plan the day' } }] }),
        });
      },
      { body: packageTag(site, name), data: uri },
    );

    const resource = async () => (await agent.mcp.listResources()).resources.find((listed) => listed.name === uri);
    const prompt = async () => (await agent.mcp.listPrompts()).prompts.find((listed) => listed.description === uri);
    await eventually(async () => (await resource()) && (await prompt())).toMatchObject({
      arguments: [{ name: 'day', required: true }],
    });
    expect((await agent.mcp.readResource({ uri: (await resource()).uri })).contents[0].text).toBe('Water the fern');
    const { messages } = await agent.mcp.getPrompt({ name: (await prompt()).name, arguments: { day: 'Monday' } });
    expect(messages[0].content.text).toBe('Plan the day');
  });
}

test('two tabs of a site list their resources and prompts together, and each serves its own', async ({
  visit,
  agent,
  site,
}) => {
  const offer = (tab) => {
    for (const uri of [
      'notes://shared',
      `notes://${tab}`,
      ...(tab === 'first' ? ['notes://{id}/comments'] : ['notes://{id}', 'mail://{id}']),
    ]) {
      navigator.modelContext.registerResource({
        uri,
        name: tab,
        read: ({ href }) => ({ contents: [{ uri: href, text: tab }] }),
      });
    }
    navigator.modelContext.registerPrompt({ name: tab, get: () => tab });
  };
  const first = await visit(offer, { data: 'first' });
  const second = await visit(offer, { data: 'second' });
  const ofSite = (entries) => entries.filter(({ _meta }) => _meta?.['tabmux/origin'] === site.origin);
  const resources = async () => ofSite((await agent.mcp.listResources()).resources);
  const owners = async () =>
    Object.fromEntries((await resources()).map(({ name, _meta }) => [_meta['tabmux/name'], name]));
  await second.bringToFront();
  await eventually(owners).toEqual({
    'notes://first': 'first',
    'notes://second': 'second',
    'notes://shared': 'second',
  });
  expect(ofSite((await agent.mcp.listResourceTemplates()).resourceTemplates)).toHaveLength(3);
  const prompts = ofSite((await agent.mcp.listPrompts()).prompts);
  const said = await Promise.all(
    prompts.map(async ({ name }) => (await agent.mcp.getPrompt({ name })).messages[0].content.text),
  );
  expect(said).toEqual(['first', 'second']);

  const prefix = (await resources())[0].uri.replace('notes://first', '');
  const servedBy = (...uris) =>
    Promise.all(uris.map(async (uri) => (await agent.mcp.readResource({ uri: prefix + uri })).contents[0].text));
  expect(await servedBy('notes://first', 'notes://7/comments', 'notes://7', 'notes://shared')).toEqual([
    'first',
    'first',
    'second',
    'second',
  ]);

  await first.bringToFront();
  await eventually(owners).toMatchObject({ 'notes://shared': 'first' });
  expect(await servedBy('notes://shared', 'notes://second', 'mail://7')).toEqual(['first', 'second', 'second']);
  await first.close();
  await eventually(owners).toEqual({ 'notes://second': 'second', 'notes://shared': 'second' });
});

for (const zod of ['zod/v3', 'zod/v4']) {
  test(`a shape of validators from ${zod} becomes a JSON Schema`, async ({ visit, agent, site }) => {
    const body =
      packageTag(site, 'mcp-b-global-1.2') +
      bundleTag(
        site,
        '/app.js',
        `
      import { z } from '${zod}';
      const inputSchema = { city: z.string().describe('Where'), days: z.array(z.number()).optional(), unit: z.enum(['c', 'f']) };
      navigator.modelContext.registerTool({ name: 'weather', description: 'A tool', inputSchema, execute: ({ city }) => city });
      navigator.modelContext.provideContext({ tools: [{ name: 'base', description: 'A tool', execute() {} }] });`,
      );
    await visit(undefined, { body });
    await expectNames(agent, site, ['base', 'weather']);
    expect((await agent.tool(site, 'weather')).inputSchema).toMatchObject({
      properties: {
        city: { type: 'string', description: 'Where' },
        days: { items: { type: 'number' } },
        unit: { enum: ['c', 'f'] },
      },
      required: ['city', 'unit'],
    });
  });
}

for (const runtime of ['', "import '@mcp-b/global';"]) {
  test(`@mcp-b/react-webmcp under StrictMode, ${runtime ? 'with' : 'without'} @mcp-b/global`, async ({
    visit,
    agent,
    site,
    inspector,
  }) => {
    const body = `<div id="root"></div>${bundleTag(
      site,
      '/app.js',
      `${runtime}
      import { useWebMCP } from '@mcp-b/react-webmcp';
      import { createElement as h, StrictMode, useState } from 'react';
      import { createRoot } from 'react-dom/client';
      function Counter() {
        const [count, setCount] = useState(0);
        useWebMCP({ name: 'count', description: 'Counts', execute: () => (setCount(count + 1), count + 1) });
        return h('output', null, count);
      }
      window.app = createRoot(root);
      app.render(h(StrictMode, null, h(Counter)));`,
    )}`;
    const page = await visit(undefined, { body });

    await expectNames(agent, site, ['count']);
    expect((await agent.run(site, 'count')).content[0].text).toBe('1');
    await expect(page.locator('output')).toHaveText('1');
    expect(await inspector.rejections(site)).toEqual([]);
    await page.evaluate(() => app.unmount());
    await expectNames(agent, site, []);
  });
}

test('a plain MCP server on the Tab Transport', async ({ visit, agent, site }) => {
  const body = bundleTag(
    site,
    '/server.js',
    `
    import { TabServerTransport } from '@mcp-b/transports';
    import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
    const server = (window.server = new McpServer({ name: 'notes', version: '1' }, { capabilities: { logging: {} } }));
    const text = (text) => ({ content: [{ type: 'text', text }] });
    server.registerTool('work', { description: 'Works' }, async ({ _meta: { progressToken }, sendNotification }) => {
      await sendNotification({ method: 'notifications/progress', params: { progressToken, progress: 1, total: 2 } });
      await new Promise((resolve) => (window.finish = resolve));
      return text('Worked');
    });
    server.registerTool('hang', { description: 'Hangs' }, ({ signal }) => new Promise(() => (window.hanging = signal)));
    const note = new ResourceTemplate('note://{id}', { list: undefined });
    server.registerResource(location.host, note, {}, (uri, { id }) => ({ contents: [{ uri: uri.href, text: 'Note ' + id }] }));
    window.addTool = () => void server.registerTool('later', { description: 'Later' }, () => text('Later'));
    server.connect(new TabServerTransport({ allowedOrigins: [location.origin], channelId: 'notes' }));`,
  );
  const page = await visit(undefined, { body });
  await expectNames(agent, site, ['hang', 'work']);

  const progress = [];
  const working = agent.run(site, 'work', {}, { onprogress: (update) => progress.push(update) });
  await eventually(() => progress).toMatchObject([{ progress: 1, total: 2 }]);
  await page.evaluate(() => finish());
  expect((await working).text).toBe('Worked');

  const template = async () =>
    (await agent.mcp.listResourceTemplates()).resourceTemplates.find(({ name }) => site.origin.endsWith(name));
  await eventually(template).toBeDefined();
  const uri = (await template()).uriTemplate.replace('{id}', '7');
  expect((await agent.mcp.readResource({ uri })).contents[0].text).toBe('Note 7');

  const caller = new AbortController();
  agent.run(site, 'hang', {}, { signal: caller.signal }).catch(() => {});
  await page.waitForFunction(() => window.hanging);
  caller.abort();
  await page.waitForFunction(() => hanging.aborted);

  await page.evaluate(() => addTool());
  await expectNames(agent, site, ['hang', 'later', 'work']);
  const interrupted = agent.run(site, 'hang');
  await page.waitForFunction(() => !hanging.aborted);
  await page.evaluate(() => server.close());
  expect((await interrupted).text).toMatch(/stopped.*unknown/);
  await expectNames(agent, site, []);
});

const HIDE = "Object.defineProperty(document, 'modelContext', { value: undefined, configurable: true });";
const REMOVE_ALL = `for (const name of ['modelContext', 'modelContextTesting'])
  for (const holder of [document, navigator, Document.prototype, Navigator.prototype]) delete holder[name];`;
const PING = "{ name: 'ping', description: 'Answers', execute: () => 'pong' }";
/** A polyfill of the first generation, which can be told of tools but not asked for them. */
const HOME_MADE = `{ isOwn: true, tools: [], registerTool(tool) { this.tools.push(tool); },
  provideContext({ tools }) { this.tools = tools; } }`;
const scripts = (...texts) => texts.map((text) => `<script>${text}</script>`).join('');

const INSISTENT = {
  'hides the context while its polyfill loads': (site) =>
    scripts(`delete Document.prototype.modelContext; ${HIDE}`) +
    packageTag(site, '@mcp-b/webmcp-polyfill') +
    scripts(`delete document.modelContext;
      window.isOwn = document.modelContext.__isWebMCPPolyfill;
      document.modelContext.registerTool(${PING});`),
  'removes every context, and brings its polyfill much later': (site) =>
    scripts(REMOVE_ALL) +
    bundleTag(
      site,
      '/app.js',
      `import { initializeWebMCPPolyfill } from '@mcp-b/webmcp-polyfill';
      addEventListener('load', () => setTimeout(() => {
        initializeWebMCPPolyfill();
        window.isOwn = document.modelContext.__isWebMCPPolyfill;
        document.modelContext.registerTool(${PING});
      }));`,
    ),
  'defines its own over the one that is there': () =>
    scripts(
      `Object.defineProperty(navigator, 'modelContext', { value: ${HOME_MADE}, configurable: true });`,
      `window.isOwn = navigator.modelContext.isOwn;
      onload = () => navigator.modelContext.provideContext({ tools: [${PING}] });`,
    ),
  'assigns its own and uses it at once': () =>
    scripts(`navigator.modelContext = ${HOME_MADE};
      window.isOwn = navigator.modelContext.isOwn;
      navigator.modelContext.registerTool(${PING});`),
};

for (const [way, body] of Object.entries(INSISTENT)) {
  test(`a page that ${way} works, and its tools are found`, async ({ visit, agent, site }) => {
    const page = await visit(undefined, { body: body(site) });
    expect((await agent.run(site, 'ping')).text).toBe('pong');
    expect(await page.evaluate(() => window.isOwn)).toBe(true);
    expect(await agent.names(site)).toEqual(['ping']);
  });
}
