import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, NOTES_SERVER, test, writeServers } from './fixtures.js';

test('shows clients and local servers, reads what they offer, and restarts and stops one', async ({
  launch,
  home,
  openPanel,
}) => {
  writeServers(home, { notes: NOTES_SERVER, absent: { command: 'no-such-program' } });
  const panel = await openPanel(await launch(), 'servers');
  await expect(panel.view).toContainText('tabmux connect');
  await home.connect([], 'my-agent');
  await expect(panel.view).toContainText('my-agent');
  await expect(panel.field('absent', 'group')).toContainText(/failed.*no-such-program/);

  const notes = panel.field('notes', 'group');
  await expect(notes).toContainText('1 tool');
  await notes.getByText('Log').click();
  await expect(notes).toContainText('notes is ready');
  const [before] = (await notes.textContent()).match(/process \d+/);
  await panel.button('Restart', notes).click();
  await expect(notes).toContainText(new RegExp(`running.*ready as (?!${before}\\b)`, 's'));

  await panel.go('Tools');
  await panel.pick('process_id');
  await panel.run();
  await expect(panel.result).toContainText(/process \d+/);
  const reads = [
    ['notes://index', null, 'Two notes'],
    ['notes://note/{title}', 'title', 'The note a/b c'],
    ['summarise', 'topic', 'Summarise a/b c'],
  ];
  for (const [name, field, expected] of reads) {
    await panel.pick(name);
    if (field) await panel.field(field).fill('a/b c');
    await panel.button('Read').click();
    await expect(panel.result).toContainText(expected);
  }

  await panel.go('Servers');
  await panel.button('Switch off', notes).click();
  await expect(notes.locator('.badge')).toHaveText('off');
  await panel.button('Switch on', notes).click();
  await expect(notes.locator('.badge')).toHaveText('running');

  writeFileSync(join(home.dir, 'servers.json'), '{\n"mcpServers": {\n?');
  await expect(panel.view).toContainText('line 3');
  await expect(notes.locator('.badge')).toHaveText('running');
});
