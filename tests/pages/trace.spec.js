// What a call tells besides its result: console output, the error's stack, progress and logs.
import { LoggingMessageNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { eventually, expect, test, withAdd } from './fixtures.js';

test("the log has a call's console output and its error's stack", async ({ visit, agent, site, inspector }) => {
  const page = await visit(() => {
    window.originalLog = console.log;
    console.log('Before any call');
    async function chargeCard() {
      console.log('%cCharging %d', 'color: red', 5, { currency: 'EUR' });
      await fetch(location.href);
      console.warn('Declined');
      throw new Error('No funds');
    }
    document.modelContext.registerTool({ name: 'pay', description: 'Pays', execute: chargeCard });
  });
  await agent.run(site, 'pay');

  expect(await inspector.logged(site, 'pay')).toMatchObject({
    console: [
      { level: 'log', text: 'Charging 5 {"currency":"EUR"}' },
      { level: 'warn', text: 'Declined' },
    ],
    stack: expect.stringMatching(/No funds\n.*chargeCard/),
  });
  expect(await page.evaluate(() => console.log === originalLog)).toBe(true);
});

test('console output is bounded', async ({ visit, agent, site, inspector }) => {
  const page = await visit(withAdd);
  await page.evaluate(() =>
    add('chatter', () => Array.from({ length: 150 }, () => console.debug('x'.repeat(5000))).length),
  );
  expect((await agent.run(site, 'chatter')).text).toBe('150');
  const { console: lines } = await inspector.logged(site, 'chatter');
  expect([lines.length, lines[0].text.length, lines.at(-1).text]).toEqual([
    100,
    2000,
    expect.stringContaining('left out'),
  ]);
});

test("a setting mirrors calls to the page's console", async ({ visit, agent, site, inspector }) => {
  const page = await visit(withAdd);
  const lines = [];
  page.on('console', (message) => lines.push(message.text()));
  await page.evaluate(() => add('echo', ({ text }) => text));
  const settings = await inspector.settings();

  await agent.run(site, 'echo', { text: 'quiet' });
  await inspector.request({ setSettings: { ...settings, mirrorToConsole: true } });
  await agent.run(site, 'echo', { text: 'loud' }).finally(() => inspector.request({ setSettings: settings }));
  await eventually(() => lines.filter((line) => line.includes('[Tabmux]'))).toEqual([
    expect.stringMatching(/test-client.*echo.*called with.*loud/),
    expect.stringMatching(/returned.*loud/),
  ]);
});

test('progress and log messages reach the client while the call runs', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(() =>
    add('import', (_, { reportProgress, log }) => {
      reportProgress({ progress: 1, total: 4, message: 'Reading' });
      log('warning', { skipped: 2 });
      return new Promise((resolve) => (window.finish = resolve));
    }),
  );
  const news = [];
  agent.mcp.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => news.push(params));
  await agent.mcp.setLoggingLevel('debug');
  const importing = agent.run(site, 'import', {}, { onprogress: (update) => news.push(update) });

  await eventually(() => news).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ progress: 1, total: 4, message: 'Reading' }),
      expect.objectContaining({ level: 'warning', data: { skipped: 2 } }),
    ]),
  );
  await page.evaluate(() => finish('Imported'));
  expect((await importing).text).toBe('Imported');
});
