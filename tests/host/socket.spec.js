import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { toolbox } from '../support/toolbox.js';
import { eventually, expect, test } from '../panel/fixtures.js';

/** A local program that speaks to the host's socket itself. */
async function attach(home) {
  const folder = join(home.dir, 'sockets');
  const socket = connect(join(folder, readdirSync(folder)[0]));
  await once(socket, 'connect');
  const heard = [];
  let unread = Buffer.alloc(0);
  socket.on('data', (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    while (unread.length >= 4 && unread.length >= 4 + unread.readUInt32LE()) {
      const end = 4 + unread.readUInt32LE();
      heard.push(...JSON.parse(unread.subarray(4, end)));
      unread = unread.subarray(end);
    }
  });
  const send = (...messages) => {
    const frame = Buffer.from(JSON.stringify(messages));
    socket.write(Buffer.concat([Buffer.from(Uint32Array.of(frame.length).buffer), frame]));
  };
  send('hello');
  return {
    send,
    find: (kind, id) => heard.find((message) => message[kind]?.id === id)?.[kind],
    close: () => socket.end(),
  };
}

for (const caller of ['panel', 'chat', { client: 'panel' }]) {
  test(`a program that calls itself ${JSON.stringify(caller)} is asked about like any other`, async ({
    chrome,
    agent,
    site,
    openPanel,
  }) => {
    const page = await chrome.open(site.page(toolbox));
    const { name } = await agent.tool(site, 'echo');
    await chrome.home.cli('sites', 'ask', site.origin);
    const question = (await openPanel(chrome)).page.getByRole('region', { name: 'Question' });
    const program = await attach(chrome.home);
    program.send({ call: { id: 1, caller, operation: { callTool: { name, arguments: { text: 'unasked' } } } } });

    await expect(question).toContainText('unasked');
    await question.getByRole('button', { name: 'Deny' }).click();
    await eventually(() => program.find('reply', 1)?.outcome.Err.kind).toBe('declined');
    expect(await page.evaluate(() => seen)).toEqual([]);
    program.close();
  });
}

test('a call or request that cannot be read is answered, and the rest of its batch runs', async ({ chrome, agent }) => {
  await eventually(async () => (await agent.call('list_tabs')).text).not.toContain('No browser');
  const program = await attach(chrome.home);
  program.send(
    { call: { id: 1, operation: { fromTheFuture: {} } } },
    { request: { id: 2, request: 'fromTheFuture' } },
    { fromTheFuture: 'a secret' },
    { request: { id: 3, request: 'ping' } },
  );
  await eventually(() => program.find('answer', 3)?.answer).toEqual({ Ok: null });
  expect([program.find('reply', 1).outcome, program.find('answer', 2).answer]).toEqual([
    { Err: expect.anything() },
    { Err: expect.anything() },
  ]);
  const { stdout } = await chrome.home.cli('logs');
  expect(stdout).toContain('skipped 3 unreadable');
  expect(stdout).not.toContain('a secret');
  program.close();
});
