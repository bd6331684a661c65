import { UNRULY, alive, configure, eventually, expect, listed, node, run, test, whoami } from './fixtures.js';

test('a crash ends its call and restarts that server alone', async ({ chrome, agent, view }) => {
  const broken = node('-e', 'console.error("no API key"); process.exit(7)');
  configure(chrome.home, { frail: node(UNRULY), sound: node(UNRULY), broken });
  const [frail, sound] = [await whoami(agent, 'frail'), await whoami(agent, 'sound')];

  expect((await agent.call('frail__crash'))._meta['tabmux/error']).toBe('outcomeUnknown');
  expect(JSON.parse((await agent.call('frail__whoami')).text).pids).not.toEqual(frail.pids);
  expect((await whoami(agent, 'sound')).pids).toEqual(sound.pids);

  await view.openLog('broken');
  await expect(view.card('broken')).toContainText('no API key');
  await expect(view.card('broken')).toContainText(/exit status: 7.*Trying again in (2|4|8|16) s/);
});

test('a server that hangs, at its start or later, is ended and holds up no other', async ({ chrome, agent, view }) => {
  const mute = { ...node('-e', 'setInterval(() => {}, 1000)'), timeoutSeconds: 1 };
  configure(chrome.home, { mute, stuck: { ...node(UNRULY), timeoutSeconds: 3 }, sound: node(UNRULY) });
  const { pids } = await whoami(agent, 'stuck');

  await expect(agent.call('stuck__hang', {}, { timeout: 500 })).rejects.toThrow('timed out');
  expect((await run(agent, 'sound__echo', { value: 'fine' })).text).toBe('"fine"');
  await eventually(() => alive(pids)).toEqual([]);
  await whoami(agent, 'stuck');
  await expect(view.card('mute')).toContainText('not ready within 1 s');
});

test('noise, a sloppy tool and an oversized result spoil nothing else', async ({ chrome, agent, view }) => {
  configure(chrome.home, { loud: node(UNRULY, '--noisy') });
  const { pids } = await whoami(agent, 'loud');
  expect(await listed(agent)).toContain('loud__sloppy');
  await view.openLog('loud');
  await expect(view.card('loud')).toContainText('<b>last words</b>');

  expect((await agent.call('loud__large', { bytes: 2_000_000 })).text).toHaveLength(2_000_002);
  const refused = await agent.call('loud__large', { bytes: 34_000_000 });
  expect(refused._meta['tabmux/error']).toBe('limit');
  expect((await whoami(agent, 'loud')).pids).toEqual(pids);
});

test('cancellations reach a server, and its new tools reach the client', async ({ chrome, agent, view }) => {
  configure(chrome.home, { live: node(UNRULY) });
  await run(agent, 'live__grow');
  expect((await run(agent, 'live__grown')).text).toBe('"new"');

  const abort = new AbortController();
  const cancelled = expect(agent.call('live__never', {}, { signal: abort.signal })).rejects.toThrow();
  await view.openLog('live');
  await expect(view.card('live')).toContainText('never: started');
  abort.abort();
  await cancelled;
  await expect(view.card('live')).toContainText('never: cancelled');
});

test('a flood of progress is thinned, in order', async ({ chrome, agent, view }) => {
  configure(chrome.home, { busy: node(UNRULY) });
  await view.shows('busy', 'running');
  const heard = [];
  const onprogress = ({ progress }) => heard.push(progress);
  expect((await run(agent, 'busy__report', { count: 20_000 }, { onprogress })).text).toBe('"reported"');
  expect(heard).toEqual(heard.toSorted((a, b) => a - b));
  expect(heard[0]).toBe(1);
  expect(heard.length).toBeLessThan(1_100);
});
