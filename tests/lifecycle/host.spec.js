import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { toolbox } from '../support/toolbox.js';
import { eventually, expect, startHanging, test } from './fixtures.js';

test('while the host is suspended, calls end and tabs are not called live', async ({ launchBare, home, site }) => {
  const browser = await launchBare();
  const tab = await browser.open(site.page(toolbox));
  const agent = await home.connect();
  const { name } = await agent.tool(site, 'echo');
  const { result } = await startHanging(agent, site, tab);
  const state = async () => (await agent.call('list_tabs')).structuredContent.tabs[0].state;

  const host = browser.hostId();
  process.kill(host, 'SIGSTOP');
  try {
    expect(await state()).toBe('unresponsive');
    expect((await result)._meta['tabmux/error']).toBe('outcomeUnknown');
    expect((await agent.call(name, { text: 'refused' }))._meta['tabmux/error']).toBe('unavailable');
    expect(await home.cli('call', name, '{"text": "refused"}')).toMatchObject({ code: 1 });
  } finally {
    process.kill(host, 'SIGCONT');
  }
  await eventually(state).toBe('live');
  expect((await agent.call(name, { text: 'back' })).text).toBe('back');
  expect(await tab.run(() => seen)).toEqual(['started', 'aborted', 'back']);
});

test('a host whose folder is deleted is found again, and loses no client', async ({ launchBare, home, site }) => {
  const browser = await launchBare();
  await browser.open(site.page(toolbox));
  const before = await home.connect();
  await before.tool(site, 'echo');
  const host = browser.hostId();

  for (const round of ['first', 'second']) {
    rmSync(join(home.dir, 'sockets'), { recursive: true });
    for (const agent of [await home.connect(), before]) {
      expect((await agent.run(site, 'echo', { text: round })).text).toBe(round);
      expect((await agent.call('list_tabs')).structuredContent.tabs).toHaveLength(1);
    }
  }
  expect(browser.hostId()).toBe(host);
});
