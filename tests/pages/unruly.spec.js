// A page that misbehaves harms only itself.
import { oneTool } from '../support/toolbox.js';
import { eventually, expect, expectNames, test as base, withAdd } from './fixtures.js';

const test = base.extend({
  /** A well-behaved tab of another site. `works()` fails unless its tool still answers. */
  neighbour: async ({ chrome, agent, newSite }, use) => {
    const site = await newSite();
    await chrome.open(site.page(oneTool, { data: 'calm' }));
    const { name } = await agent.tool(site, 'calm');
    await use({ site, works: async () => expect((await agent.call(name)).text).toBe('calm') });
  },
});

/** Gets hold of the node through which the page script reaches the relay, and defines `forge(batch)`. */
function seizeLink() {
  addEventListener('tabmux:relay', ({ relatedTarget }) => {
    window.forge = (detail) => relatedTarget.dispatchEvent(new CustomEvent('send', { detail }));
  });
  document.modelContext.registerTool({ name: 'own', description: 'A tool', execute: () => 'own' });
}

test('a result that is not JSON fails its own call', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(() => {
    const cycle = {};
    cycle.self = cycle;
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    add('cycle', () => cycle);
    add('bigint', () => ({ id: 1n }));
    add('getter', () => ({
      get value() {
        throw new Error('Touched');
      },
    }));
    add('deep', () => Array.from({ length: 500 }).reduce((inner) => [inner], []));
    add('huge', () => 'é'.repeat(17 * 1024 * 1024));
    add('throws_proxy', () => {
      throw proxy;
    });
    add('throws_null', () => Promise.reject(null));
    add('reserved', () => ({ '$serde_json::private::RawValue': '[]' }));
    add('half_emoji', () => `cut ${'😀'[0]}`);
  });
  const reasons = {
    cycle: /circular/,
    bigint: /BigInt/,
    getter: /Touched/,
    deep: /128/,
    huge: /32 MB/,
    throws_proxy: /failed/,
    throws_null: /null/,
    reserved: /keys may not start/,
  };
  for (const [name, reason] of Object.entries(reasons)) {
    expect(await agent.run(site, name), name).toMatchObject({ isError: true, text: expect.stringMatching(reason) });
  }
  expect((await agent.run(site, 'half_emoji')).text).toBe('cut \ufffd');
});

test('arguments and results larger than a piece arrive whole', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(() => {
    add('measure', ({ text }) => text.length);
    // Wherever the text starts in its batch, one of the two has a surrogate pair across the cut.
    for (const prefix of ['a', 'ab']) add(prefix, () => `${prefix}${'x'.repeat(8_380_000)}${'😀'.repeat(10_000)}`);
  });
  expect((await agent.run(site, 'measure', { text: 'é'.repeat(4_300_000) })).text).toBe('4300000');
  for (const prefix of ['a', 'ab']) {
    const { text } = await agent.run(site, prefix);
    expect(text.slice(prefix.length + 8_380_000)).toBe('😀'.repeat(10_000));
  }
});

test('registrations past a limit are refused by name, and the rest stay', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  const refusals = await page.evaluate(async () => {
    const refusal = (registering) => registering.catch((error) => `${error.name}: ${error.message}`);
    const large = await refusal(add('large', undefined, { description: 'x'.repeat(300_000) }));
    await Promise.all(Array.from({ length: 1000 }, (_, index) => add(`tool_${index}`)));
    return [large, await refusal(add('one_more'))];
  });
  expect(refusals).toEqual([
    expect.stringMatching(/^QuotaExceededError.*256 KB/),
    expect.stringMatching(/^QuotaExceededError.*1,000 tools/),
  ]);
  expect((await agent.run(site, 'tool_999')).text).toBe('tool_999');
  expect(await agent.names(site)).toHaveLength(1000);
});

test('forged messages reach no other site and end no other call', async ({ chrome, visit, agent, site, newSite }) => {
  const victim = await newSite();
  const victimPage = await chrome.open(victim.page(withAdd));
  await victimPage.evaluate(() => add('slow', () => new Promise((resolve) => (window.finish = resolve))));
  const slow = agent.run(victim, 'slow');
  await victimPage.waitForFunction(() => window.finish);

  const page = await visit(seizeLink);
  await agent.tool(site, 'own');
  await page.evaluate((origin) => {
    for (const junk of ['', '[', '[]', '+[', '.]', '["sync"]', '[1,null,{"call":{}}]', '[{"report":{"tools":5}}]'])
      forge(junk);
    forge(
      JSON.stringify(
        Array.from({ length: 20_000 }, (_, call) => ({ report: { done: { call, outcome: { returned: 'forged' } } } })),
      ),
    );
    forge(
      JSON.stringify([
        { report: { tools: { put: [{ name: 'claimed', origin, source: 'server' }], remove: ['slow'] } } },
      ]),
    );
  }, victim.origin);

  await expectNames(agent, site, ['claimed', 'own']);
  expect(await agent.names(victim)).toEqual(['slow']);
  await victimPage.evaluate(() => finish('genuine'));
  expect((await slow).text).toBe('genuine');
});

test('a flood of messages holds up no other tab', async ({ visit, agent, site, neighbour }) => {
  const page = await visit(seizeLink);
  await agent.tool(site, 'own');
  await page.evaluate(() => {
    const change = (index) => ({
      report: { tools: { put: [{ name: 'churn', description: `Version ${index}` }], remove: [] } },
    });
    for (let index = 0; index < 100_000; index++) forge(JSON.stringify([change(index)]));
  });
  await neighbour.works();
  await eventually(async () => (await agent.tool(site, 'churn')).description).toContain('Version 99999');
});

test('a page that is stuck holds up no other, and runs no call late', async ({
  visit,
  agent,
  site,
  neighbour,
  inspector,
}) => {
  let release;
  site.route('/block', (_, response) => (release = () => response.end()));
  const page = await visit(withAdd);
  await page.evaluate(() => add('count', () => (window.runs = (window.runs ?? 0) + 1)));
  const { name } = await agent.tool(site, 'count');
  const blocked = page.evaluate(() => {
    const request = new XMLHttpRequest();
    request.open('GET', '/block', false);
    request.send();
  });
  await eventually(() => release).toBeDefined();

  await neighbour.works();
  const settings = await inspector.settings();
  await inspector.request({ setSettings: { ...settings, callTimeoutSeconds: 1 } });
  const late = await agent.call(name).finally(() => inspector.request({ setSettings: settings }));
  expect(late).toMatchObject({ isError: true, text: expect.stringContaining('1 s') });
  release();
  await blocked;
  expect((await agent.call(name)).text).toBe('1');
});

test('a page that replaces built-ins, or rewrites its document, keeps its tools', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(() => {
    add('before');
    document.open();
    document.write('<p>Rewritten</p>');
    document.close();
    Date.now = () => Infinity;
    window.queueMicrotask = window.CustomEvent = undefined;
    JSON.stringify = () => 'nonsense';
    add('after');
  });
  for (const name of ['before', 'after']) expect((await agent.run(site, name)).text).toBe(name);
});
