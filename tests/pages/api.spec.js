// Each generation of `modelContext`, as a page sees it and as an agent does.
import { eventually, expect, expectNames, test, withAdd } from './fixtures.js';

test("the API is there before the page's first script, under a strict CSP with Trusted Types", async ({
  visit,
  agent,
  site,
}) => {
  const headers = {
    'content-security-policy': "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'",
  };
  const page = await visit(
    () => {
      window.violations = [];
      addEventListener('securitypolicyviolation', (event) => violations.push(event.violatedDirective));
      document.modelContext.registerTool({ name: 'current', description: 'On document', execute: () => 1 });
      navigator.modelContext.registerTool({ name: 'first', description: 'On navigator', execute: () => 2 });
    },
    { headers },
  );

  await expectNames(agent, site, ['current', 'first']);
  expect((await agent.run(site, 'first')).text).toBe('2');
  expect(await page.evaluate(() => violations.filter((directive) => directive !== 'img-src'))).toEqual([]);
  expect(await page.locator('script').count()).toBe(1);
});

test('a tool goes by its signal, by unregisterTool or by its handle', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(async () => {
    window.controller = new AbortController();
    window.handle = add('by_handle');
    await Promise.all([
      handle,
      add('by_name'),
      add('kept'),
      add('by_signal', undefined, {}, { signal: controller.signal }),
    ]);
  });
  await expectNames(agent, site, ['by_handle', 'by_name', 'by_signal', 'kept']);

  const seenByPage = await page.evaluate(async () => {
    controller.abort();
    handle.unregister();
    navigator.modelContext.unregisterTool('by_name');
    await add('by_name', () => 'second');
    return (await document.modelContext.getTools()).map((tool) => tool.name);
  });
  expect(seenByPage).toEqual(['by_name', 'kept']);
  await expectNames(agent, site, ['by_name', 'kept']);
  expect((await agent.run(site, 'by_name')).text).toBe('second');
});

test('provideContext replaces the set, and its tools get requestUserInteraction', async ({ visit, agent, site }) => {
  const page = await visit(() => {
    const execute = (_, client) => client.requestUserInteraction(async () => 'confirmed');
    window.provide = (...names) =>
      navigator.modelContext.provideContext({ tools: names.map((name) => ({ name, description: 'A tool', execute })) });
    provide('x', 'y');
    provide('a', 'b');
  });
  await expectNames(agent, site, ['a', 'b']);
  await page.evaluate(() => provide('b', 'c'));
  await expectNames(agent, site, ['b', 'c']);
  expect((await agent.run(site, 'b')).text).toBe('confirmed');
  await page.evaluate(() => navigator.modelContext.clearContext());
  await expectNames(agent, site, []);
});

test("refusals have the draft's error names, and reach the panel", async ({ visit, inspector, site }) => {
  const page = await visit(withAdd);
  const outcomes = await page.evaluate(async () => {
    const circular = {};
    circular.self = circular;
    const attempts = {
      first: add('twice'),
      duplicate: add('twice'),
      emptyName: add(''),
      emptyDescription: add('blank', undefined, { description: '' }),
      noExecute: add('idle', null),
      circularSchema: add('circular', undefined, { inputSchema: circular }),
      numberSchema: add('numeric', undefined, { inputSchema: 5 }),
      wildcard: add('open', undefined, {}, { exposedTo: ['*'] }),
      aborted: add('late', undefined, {}, { signal: AbortSignal.abort(new RangeError()) }),
      unknown: (async () => navigator.modelContext.unregisterTool('absent'))(),
    };
    const settle = async ([key, attempt]) => [key, await attempt.then(String, (error) => error.name)];
    return Object.fromEntries(await Promise.all(Object.entries(attempts).map(settle)));
  });
  expect(outcomes).toEqual({
    first: 'undefined',
    duplicate: 'InvalidStateError',
    emptyName: 'InvalidStateError',
    emptyDescription: 'InvalidStateError',
    noExecute: 'TypeError',
    circularSchema: 'TypeError',
    numberSchema: 'TypeError',
    wildcard: 'SecurityError',
    aborted: 'RangeError',
    unknown: 'InvalidStateError',
  });
  await eventually(() => inspector.rejections(site)).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^twice: .*already registered/),
      expect.stringMatching(/^idle: .*execute/),
    ]),
  );
});

test('an agent in the page lists and runs tools, and hears the events', async ({ visit, native }) => {
  const page = await visit(withAdd);
  const seen = await page.evaluate(async () => {
    const context = document.modelContext;
    const events = [];
    for (const type of ['toolactivated', 'toolcancel'])
      context.addEventListener(type, (event) => events.push(`${type} ${event.toolName}`));
    const changed = new Promise((resolve) => (context.ontoolchange = resolve));
    const [started, stopped, caller, lifetime] = [
      Promise.withResolvers(),
      Promise.withResolvers(),
      new AbortController(),
      new AbortController(),
    ];
    await add(
      'wait',
      (_, { signal }) => new Promise(() => started.resolve(signal.addEventListener('abort', stopped.resolve))),
    );
    await add(
      'echo',
      (input) => input,
      { inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } },
      { signal: lifetime.signal },
    );
    await add('fail', () => Promise.reject(new Error('No')));
    await changed;

    const [echo, fail, wait] = await context.getTools();
    const failure = (promise) => promise.catch((error) => error.name);
    const results = [
      await context.executeTool(echo, { a: 1 }),
      await context.executeTool(echo, '{"a":2}'),
      await context.executeTool(echo),
    ];
    const waiting = failure(context.executeTool(wait, {}, { signal: caller.signal }));
    await started.promise;
    caller.abort();
    await stopped.promise;
    lifetime.abort();
    const errors = [
      await waiting,
      await failure(context.executeTool('echo')),
      await failure(context.executeTool(fail)),
      await failure(context.executeTool(echo)),
    ];
    const { name, title, inputSchema, annotations, origin } = echo;
    return {
      echo: { name, title, inputSchema, annotations },
      here: origin === location.origin && (echo.source ?? echo.window) === window,
      results,
      errors,
      events,
    };
  });
  expect(seen).toMatchObject({
    echo: {
      name: 'echo',
      title: '',
      inputSchema: { type: 'object' },
      annotations: { readOnlyHint: true, consequentialHint: false },
    },
    here: true,
    results: ['{"a":1}', '{"a":2}', '{}'],
    events: expect.arrayContaining(['toolactivated echo', 'toolactivated wait', 'toolcancel wait']),
  });
  // Chrome gave UnknownError for both until it followed the draft.
  const named = (name) => expect.stringMatching(native ? `${name}|UnknownError` : name);
  expect(seen.errors).toEqual(['AbortError', 'TypeError', named('OperationError'), named('NotFoundError')]);
});

test('modelContextTesting lists and runs tools, as in the first generation', async ({ visit }) => {
  const page = await visit(withAdd);
  const seen = await page.evaluate(async () => {
    const testing = navigator.modelContextTesting;
    const changed = new Promise((resolve) => testing.registerToolsChangedCallback(resolve));
    await add('echo', (input) => input, { inputSchema: { type: 'object' } });
    await changed;
    return [testing.listTools(), await testing.executeTool('echo', '{"a":1}')];
  });
  expect(seen).toEqual([[{ name: 'echo', description: 'The echo tool', inputSchema: '{"type":"object"}' }], '{"a":1}']);
});

test("an agent gets what the browser's own API drops, and the browser's object stays", async ({
  visit,
  agent,
  site,
  native,
}) => {
  const outputSchema = { type: 'object', properties: { total: { type: 'number' } }, required: ['total'] };
  const annotations = { destructiveHint: true, consequentialHint: true };
  const page = await visit(withAdd);
  await page.evaluate(
    async (rest) => {
      document.modelContext.addEventListener('toolactivated', (event) => (window.activated = event.toolName));
      await add('sum', () => ({ total: 3 }), rest);
      await add('fail', () => Promise.reject(new Error('The cart is empty')));
    },
    { title: 'Sum', outputSchema, annotations },
  );

  await expectNames(agent, site, ['fail', 'sum']);
  expect(await agent.tool(site, 'sum')).toMatchObject({
    title: 'Sum',
    outputSchema,
    annotations: { destructiveHint: true },
  });
  expect((await agent.run(site, 'sum')).structuredContent).toEqual({ total: 3 });
  expect((await agent.run(site, 'fail')).text).toContain('The cart is empty');
  const state = () => [activated, String(document.modelContext.constructor).includes('[native code]')];
  expect(await page.evaluate(state)).toEqual(['fail', native]);
});

test('a call outlives the unregistration of its tool', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(() =>
    add(
      'once',
      async (_, { signal }) => (
        navigator.modelContext.unregisterTool('once'),
        await Promise.resolve(),
        `aborted: ${signal.aborted}`
      ),
    ),
  );
  expect((await agent.run(site, 'once')).content[0].text).toBe('aborted: false');
  await expectNames(agent, site, []);
});

test('open_page waits for a page that says its tools are coming', async ({ visit, agent, site }) => {
  await visit(() => document.modelContext.registerTool({ name: 'known', description: 'A tool', execute() {} }));
  await agent.tool(site, 'known');
  // Longer than open_page waits for a page that has said nothing.
  site.route('/slow', (_, response) => setTimeout(() => response.end(), 2500));
  const url = site.page(() => {
    const register = () => document.modelContext.registerTool({ name: 'tardy', description: 'A tool', execute() {} });
    document.modelContext.waitForToolsUntil(fetch('/slow').then(register));
  });
  expect((await agent.call('open_page', { url })).text).toContain('tardy');
});

test('no sloppy definition makes the client reject the list', async ({ visit, agent, site, native }) => {
  const $defs = { city: { type: 'string' } };
  const sound = [
    { name: 'no_schema' },
    { name: 'no_type', inputSchema: { properties: { city: { type: 'string' } } } },
    { name: 'with_ref', inputSchema: { type: 'object', $defs, properties: { city: { $ref: '#/$defs/city' } } } },
    { name: 'broken_ref', inputSchema: { type: 'object', properties: { city: { $ref: '#/nowhere' } } } },
    { name: 'array_schema', inputSchema: [1] },
    { name: 'odd_output', outputSchema: { type: 'string' }, annotations: { readOnlyHint: 'yes', title: 5 } },
    { name: 'cart.items.add' },
    { name: 'n'.repeat(128) },
  ];
  const refusedByTheBrowser = [
    { name: 'string_schema', inputSchema: '{"type":"object","properties":{"city":{"type":"string"}}}' },
    { name: 'no_description', description: undefined },
    { name: 'add to cart' },
    { name: 'カートに追加' },
    { name: 'n'.repeat(500) },
  ];
  const page = await visit(withAdd);
  const registerAll = (tools) =>
    Promise.allSettled(tools.map((tool) => add(tool.name, () => tool.name, tool))).then(() => {});
  await page.evaluate(registerAll, [...sound, ...refusedByTheBrowser]);

  const names = [...sound, ...(native ? [] : refusedByTheBrowser)].map((tool) => tool.name).sort();
  await expectNames(agent, site, names);
  for (const tool of await agent.tools(site)) {
    expect(tool.name).toMatch(/^[a-zA-Z][\w-]{0,45}$/);
    expect((await agent.call(tool.name, { city: 'Oslo' })).text).toContain(tool._meta['tabmux/name']);
  }
});

test('the context has its interface, and an early abort rejects the registration', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  const seen = await page.evaluate(async () => {
    const controller = new AbortController();
    const registered = add('withdrawn', undefined, {}, { signal: controller.signal }).catch(String);
    controller.abort('Changed my mind');
    await add('inspect', undefined, { annotations: { debugging: true } });
    const isInstance = document.modelContext instanceof ModelContext;
    return [isInstance, ModelContext.name, 'registerTool' in ModelContext.prototype, await registered];
  });
  expect(seen).toEqual([true, 'ModelContext', true, 'Changed my mind']);
  await expectNames(agent, site, ['inspect']);
  expect((await agent.tool(site, 'inspect'))._meta['tabmux/hints']).toEqual({ debugging: true });
});

test('a rejection goes once its cause has gone', async ({ visit, site, inspector }) => {
  const page = await visit(withAdd);
  await page.evaluate(async () => {
    window.controller = new AbortController();
    await add('taken', undefined, {}, { signal: controller.signal });
    await add('taken').catch(() => {});
    await add('', undefined, {}, { signal: controller.signal }).catch(() => {});
  });
  await eventually(() => inspector.rejections(site)).toHaveLength(2);
  await page.evaluate(() => controller.abort());
  await eventually(() => inspector.rejections(site)).toEqual([]);
});
