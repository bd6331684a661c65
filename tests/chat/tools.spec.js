import { startSites } from '../../examples/sites/server.js';
import { NOTES_SERVER, writeServers } from '../panel/fixtures.js';
import { counter, eventually, expect, test } from './support.js';

for (const provider of ['OpenAI', 'Anthropic', 'Gemini', 'OpenRouter']) {
  test(`completes a task across two demo sites in the format of ${provider}`, async ({ chrome, agent, openChat }) => {
    const { mail, calendar, stop } = await startSites();
    await chrome.open(mail.url);
    const week = (await chrome.open(calendar.url)).locator('#week');
    const [search, create] = [await agent.tool(mail, 'search_inbox'), await agent.tool(calendar, 'create_event')];
    stop();
    const chat = await openChat({ provider });
    let title;
    chat.model.will(
      { text: 'Looking.', calls: [{ name: search.name, input: { query: 'hike' } }] },
      ([found]) => {
        title = JSON.parse(found).messages[0].subject;
        return { calls: [{ name: create.name, input: { title, date: '2030-06-08', start: '17:00', end: '21:00' } }] };
      },
      { text: 'The hike is in your **calendar** 🥾' },
    );
    await chat.send('Put the hike from my mail in my calendar');
    await expect(chat.question('create_event')).toContainText('"start": "17:00"');
    await expect(week).not.toContainText(title);
    await chat.answer('create_event', 'Run');
    await chat.ends('The hike is in your calendar 🥾');
    await expect(week).toContainText(title);
    await expect(chat.view).toContainText('300 in, 60 out');

    const call = chat.log.locator('details', { hasText: 'search_inbox' });
    await call.locator('summary').click();
    await expect(call.getByText('"query": "hike"')).toBeVisible();
    await expect(call.getByText('club@owlridge.example')).toBeVisible();
  });
}

test('a declined call does not run, and a waiver covers its own site until another is read', async ({
  site,
  newSite,
  openTools,
  openChat,
}) => {
  const [first, second] = [await openTools(site, counter, 'count'), await openTools(await newSite(), counter, 'count')];
  const chat = await openChat();
  const call = ({ count }) => ({ calls: [{ name: count }] });
  chat.model.will(call(first), call(first), call(first), call(second), { text: 'Finished' });
  await chat.send('Count');
  await chat.answer('count', 'Decline');
  await chat.answer('count', 'Always on this site');
  await expect(chat.question('count')).toContainText(`The model has read ${site.origin}`);
  await chat.answer('count', 'Run');
  await chat.ends('Finished');
  expect(chat.model.results).toEqual([expect.stringContaining('declined'), 'Counted 1', 'Counted 2', 'Counted 1']);
  await expect(chat.log.locator('summary .badge')).toHaveText(['Declined', 'Done', 'Done', 'Done']);

  // No waiver covers what may carry the second site's words to the first, but one answer does.
  chat.model.will(call(first), call(first), { text: 'Carried' });
  await chat.send('Back again');
  await expect(chat.question('count')).toContainText(/The model has read .*may be passed on/);
  expect(await first.page.evaluate(() => window.count)).toBe(2);
  await chat.answer('count', 'Run');
  await chat.ends('Carried');
  expect(await first.page.evaluate(() => window.count)).toBe(4);
});

test('a site set to ask is confirmed once, and the call is logged as the chat’s', async ({
  chrome,
  site,
  openTools,
  openChat,
}) => {
  const { count } = await openTools(site, counter, 'count');
  await chrome.home.cli('sites', 'ask', site.origin);
  const chat = await openChat();
  chat.model.will({ calls: [{ name: count }] }, { text: 'Finished' });
  await chat.send('Count');
  await chat.page.getByRole('button', { name: 'Allow once' }).click();
  await chat.ends('Finished');
  expect(chat.model.results).toEqual(['Counted 1']);
  await chat.page.getByRole('link', { name: 'Calls' }).click();
  await expect(chat.page.getByRole('region', { name: 'Calls' })).toContainText('chat');
});

test('the model learns nothing of a site that is blocked or not yet allowed', async ({
  chrome,
  site,
  newSite,
  openTools,
  openChat,
}) => {
  const blocked = await openTools(site, counter, 'read');
  await chrome.home.cli('sites', 'block', site.origin);
  const waiting = await newSite({ remote: true });
  await chrome.open(waiting.page(counter));
  const chat = await openChat();
  await chat.page.getByRole('link', { name: 'Sites' }).click();
  await expect(chat.page.getByRole('region', { name: 'Sites' })).toContainText(`test:${waiting.port}`);
  await chat.page.getByRole('link', { name: 'Chat' }).click();

  chat.model.will(
    { calls: [{ name: blocked.read }, { name: 'find_tools', input: { query: 'Adds one' } }] },
    { text: 'Finished' },
  );
  await chat.send('What is there?');
  await chat.ends('Finished');
  expect(chat.model.results[0]).toContain('no tool of this name');
  const told = JSON.stringify([chat.model.requests[0], chat.model.results]);
  for (const secret of [site.port, waiting.port, 'Adds one', 'Test page']) expect(told).not.toContain(String(secret));
});

test('the tool list follows a navigation', async ({ agent, site, openTools, openChat }) => {
  site.page(counter, { path: '/next' });
  const start = () => {
    const execute = () => void location.assign('/next');
    navigator.modelContext.registerTool({
      name: 'go',
      description: 'Goes on',
      annotations: { readOnlyHint: true },
      execute,
    });
  };
  const { go } = await openTools(site, start, 'go');
  const chat = await openChat();
  const readOnceLoaded = async () => {
    await eventually(() => agent.names(site)).toEqual(['count', 'read']);
    return { calls: [{ name: (await agent.tool(site, 'read')).name }] };
  };
  chat.model.will({ calls: [{ name: go }] }, readOnceLoaded, { text: 'Arrived' });
  await chat.send('Go on');
  await chat.ends('Arrived');
  expect(chat.model.toolNames(0)).toContain(go);
  expect(chat.model.toolNames(2)).not.toContain(go);
  expect(chat.model.toolNames(2)).toContain(go.replace(/go$/, 'count'));
  expect(chat.model.results[1]).toBe('At 0');
});

test('the tools can be narrowed to this tab or to chosen sites', async ({ site, newSite, openTools, openChat }) => {
  const behind = await openTools(site, counter, 'count', 'read');
  const front = await openTools(await newSite(), counter, 'count', 'read');
  const chat = await openChat();
  chat.model.will({ text: 'One' }, { text: 'Two' });
  await chat.scope.selectOption('This tab');
  await expect(chat.view).toContainText('2 tools');
  await chat.send('Hello');
  await chat.ends('One');
  expect(chat.model.toolNames(0)).toEqual([front.count, front.read]);
  expect(chat.model.requests[0].input[0].content).toContain(front.page.url());

  await chat.scope.selectOption('Chosen sites');
  await chat.view.getByRole('checkbox', { name: site.origin }).check();
  await chat.send('Again');
  await chat.ends('Two');
  expect(chat.model.toolNames(1)).toEqual([behind.count, behind.read, 'request_access']);
});

test('of 300 tools it lists as many as fit, and the rest can be found', async ({ site, openTools, openChat }) => {
  const many = () => {
    for (let n = 100; n < 400; n++) {
      const description = n === 399 ? 'Feeds the heron' : 'Does little';
      navigator.modelContext.registerTool({
        name: `t${n}`,
        description,
        annotations: { readOnlyHint: true },
        execute: () => `Ran ${n}`,
      });
    }
  };
  const { t399 } = await openTools(site, many, 't399');
  const chat = await openChat({ tools: 128 });
  chat.model.will(
    { calls: [{ name: 'find_tools', input: { query: 'heron' } }] },
    { calls: [{ name: t399 }] },
    { text: 'Fed' },
  );
  await chat.send('Feed the heron');
  await chat.ends('Fed');
  expect(chat.model.toolNames(0)).toHaveLength(128);
  expect(chat.model.toolNames(0)).not.toContain(t399);
  expect(chat.model.toolNames(1)).toContain(t399);
  expect(chat.model.results).toEqual([expect.stringContaining(t399), 'Ran 399']);
});

test('a picture goes as an image, and 5 MB of text is cut with a notice', async ({ site, openTools, openChat }) => {
  const large = () => {
    const data = document.createElement('canvas').toDataURL().split(',')[1];
    const content = [
      { type: 'image', mimeType: 'image/png', data },
      { type: 'text', text: 'x'.repeat(5_000_000) },
    ];
    navigator.modelContext.registerTool({
      name: 'look',
      description: 'Looks',
      annotations: { readOnlyHint: true },
      execute: () => ({ content }),
    });
  };
  const { look } = await openTools(site, large, 'look');
  const chat = await openChat();
  chat.model.will({ calls: [{ name: look }] }, { text: 'Seen' });
  await chat.send('Look');
  await chat.ends('Seen');
  expect(chat.model.results[0]).toMatch(
    /^\[Image 1: image\/png\]\nx{19979}\n\[Cut: these are the first 20000 of 5000021 characters\.\]$/,
  );
  expect(chat.model.requests[1].input.at(-1).output[1].image_url).toMatch(/^data:image\/png;base64,iVBOR/);
  await chat.log.locator('summary', { hasText: 'look' }).click();
  await expect(chat.log.getByRole('img')).toHaveJSProperty('naturalWidth', 300);
});

test('Stop ends a stream, a question, a running call and a wait, and the conversation goes on', async ({
  site,
  openTools,
  openChat,
}) => {
  const endless = () => {
    const execute = (_, { signal }) => new Promise(() => (window.signal = signal));
    navigator.modelContext.registerTool({ name: 'hang', description: 'Never ends', execute });
  };
  const { page, hang } = await openTools(site, endless, 'hang');
  const chat = await openChat({ provider: 'Anthropic' });
  const calls = [{ name: hang }];
  chat.model.will(
    { text: 'So far', hold: true },
    { calls },
    { calls },
    { status: 429, headers: { 'retry-after': '60' } },
    { text: 'Still here' },
  );
  const stop = async () => {
    await chat.click('Stop');
    await chat.ends('Stopped.');
  };

  await chat.send('Stream');
  await expect(chat.log).toContainText('So far');
  await stop();
  await eventually(() => chat.model.abandoned).toBe(1);

  await chat.send('Ask');
  await expect(chat.question('hang')).toBeVisible();
  await stop();
  await expect(chat.question('hang')).toBeHidden();

  await chat.send('Run');
  await chat.answer('hang', 'Run');
  await page.waitForFunction(() => window.signal, null, { polling: 20 });
  await stop();
  await page.waitForFunction(() => window.signal.aborted, null, { polling: 20 });

  await chat.send('Wait');
  await expect(chat.view).toContainText('Trying again in 60 s');
  await chat.message.press('Escape');
  await chat.click('Continue');
  await chat.ends('Still here');
  expect(chat.model.results).toEqual([expect.stringContaining('Not run'), expect.stringContaining('may or may not')]);
});

test('a run pauses at the step limit until the user continues', async ({ site, openTools, openChat }) => {
  const { read } = await openTools(site, counter, 'read');
  const chat = await openChat({ steps: 2 });
  chat.model.will({ calls: [{ name: read }] }, { calls: [{ name: read }] }, { text: 'Finished' });
  await chat.send('Read on');
  await chat.ends('Paused at the step limit of 2.');
  expect(chat.model.requests).toHaveLength(2);
  await chat.click('Continue');
  await chat.ends('Finished');
});

test("it calls a local server's tool, shared or not", async ({ chrome, openChat }) => {
  writeServers(chrome.home, { notes: NOTES_SERVER });
  const chat = await openChat();
  await chat.page.getByRole('link', { name: 'Tools' }).click();
  await expect(chat.page.getByRole('region', { name: 'Tools' })).toContainText('process_id');
  await chat.page.getByRole('link', { name: 'Chat' }).click();
  chat.model.will({ calls: [{ name: 'notes__process_id' }] }, { text: 'Finished' });
  await chat.send('Which process?');
  await chat.answer('process_id', 'Run');
  await chat.ends('Finished');
  expect(chat.model.results).toEqual([expect.stringMatching(/^process \d+$/)]);
  writeServers(chrome.home, {});
  await chat.page.getByRole('link', { name: 'Tools' }).click();
  await expect(chat.page.getByRole('region', { name: 'Tools' })).not.toContainText('process_id');
});
