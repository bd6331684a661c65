import {
  UNRULY,
  alive,
  configure,
  eventually,
  expect,
  listed,
  node,
  parentOf,
  serversView,
  test,
  whoami,
} from './fixtures.js';

test('two browsers share one copy of a server, and the second takes it over', async ({ home, launch }) => {
  configure(home, { once: node(UNRULY), spare: node(UNRULY) });
  const first = await launch();
  const agent = await home.connect();
  const { pids } = await whoami(agent, 'once');

  const view = await serversView(await launch());
  await view.shows('once', 'running');
  expect((await listed(agent)).filter((name) => name === 'once__whoami')).toHaveLength(1);
  expect((await whoami(agent, 'once')).pids).toEqual(pids);

  // The second browser's own call, which its host must pass to the first's.
  const reply = await view.page.evaluate(
    () =>
      new Promise((resolve) => {
        const port = chrome.runtime.connect({ name: 'panel' });
        const operation = { callTool: { name: 'once__whoami', arguments: {} } };
        let sent = false;
        port.onMessage.addListener((batch) => {
          for (const message of JSON.parse(batch)) if (message.reply) resolve(message.reply);
          if (!sent) port.postMessage(JSON.stringify([{ call: { id: 1, operation, caller: 'panel' } }]));
          sent = true;
        });
      }),
  );
  expect(JSON.parse(reply.outcome.Ok.content[0].text).pids).toEqual(pids);

  // Both the switch and the last good config outlast the first host.
  await view.click('spare', 'Switch off');
  await view.shows('spare', 'off');
  configure(home, '{ broken');
  await expect(view.page.getByText('line 1')).toBeVisible();
  await first.close();
  await eventually(async () => (await whoami(agent, 'once')).pids).not.toEqual(pids);
  expect(alive(pids)).toEqual([]);
  await view.shows('spare', 'off');
  await view.click('spare', 'Switch on');
  await whoami(agent, 'spare');
});

test('no child outlives a host that is killed or closed', async ({ home, launch }) => {
  configure(home, { stubborn: node(UNRULY, '--stubborn') });
  const browser = await launch();
  const agent = await home.connect();
  const before = await whoami(agent, 'stubborn');
  expect(alive(before.pids)).toHaveLength(2);

  process.kill(parentOf(before.pids[0]), 'SIGKILL');
  await eventually(() => alive(before.pids)).toEqual([]);

  const after = await whoami(agent, 'stubborn');
  await browser.close();
  await eventually(() => alive(after.pids)).toEqual([]);
});
