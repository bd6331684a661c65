import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { BINARY } from '../support/paths.js';
import { toolbox } from '../support/toolbox.js';
import { expect, openCalls, test } from './fixtures.js';
import { troubled } from './pages.js';

test('logs every caller, filters, exports, survives the worker and clears', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  await chrome.open(site.page(toolbox));
  await agent.run(site, 'echo', { text: 'before the panel' });
  await (await chrome.home.connect([], 'other-client')).run(site, 'echo', {});
  const panel = await openCalls(openPanel, chrome, site);
  await expect(panel.rows).toHaveText([/echo.*other-client/, /echo.* ms.*test-client.*before the panel/]);

  await panel.button('Errors').click();
  await expect(panel.rows).toHaveText([/other-client/]);
  await panel.button('Errors').click();
  await panel.search(`${site.origin} -other-client`);
  await expect(panel.rows).toHaveText([/test-client/]);
  expect(JSON.parse(await panel.download('Export the listed calls'))).toMatchObject({
    version: 1,
    calls: [
      {
        caller: 'test-client',
        ownName: 'echo',
        arguments: { text: 'before the panel' },
        result: { content: [{ text: 'before the panel' }] },
      },
    ],
  });

  await chrome.stopWorker();
  await panel.page.reload();
  await panel.search(site.origin);
  await expect(panel.rows).toHaveCount(2);
  await panel.button('Clear the log').click();
  await expect(panel.view).toContainText('No calls yet');
});

test('replays a call, edits it, and copies it as a command that a shell runs', async ({
  chrome,
  site,
  agent,
  openPanel,
}) => {
  const text = `it's "$HOME" \`here\` \\ ü`;
  const page = await chrome.open(site.page(toolbox));
  await agent.run(site, 'echo', { text });
  const panel = await openCalls(openPanel, chrome, site);
  await panel.pick('echo');
  await panel.button('Replay').click();
  await expect(panel.details).toContainText('by panel');

  const env = { ...chrome.home.env, PATH: `${dirname(BINARY)}:${process.env.PATH}` };
  await promisify(execFile)('sh', ['-c', await panel.copied('Copy as command')], { env });

  await panel.button('Edit and replay').click();
  await expect(panel.field('text')).toHaveValue(text);
  await panel.field('text').fill('edited');
  await panel.run();
  expect(await page.evaluate(() => window.seen)).toEqual([text, text, text, 'edited']);
});

test("shows a page's error with its stack, console output and, once permitted, requests", async ({
  launch,
  site,
  openPanel,
}) => {
  const first = await launch();
  const settings = await openPanel(first, 'settings');
  await settings.view.getByRole('checkbox', { name: 'Log network requests' }).click();
  await expect(settings.view).toContainText('only after you restart it');
  await first.close();
  const browser = await launch({ profile: first.profile });
  await browser.open(site.page(troubled));
  await (await browser.home.connect()).run(site, 'explode');

  const panel = await openPanel(browser, 'calls');
  await panel.search(site.origin);
  await panel.pick('explode');
  for (const text of ['Out of stock', 'lightFuse', 'the fuse is lit', `GET ${site.origin}/missing`]) {
    await expect(panel.details).toContainText(text);
  }
});

test('arguments that the log cut are not replayed', async ({ chrome, site, agent, openPanel }) => {
  await chrome.open(site.page(toolbox));
  await agent.run(site, 'echo', { text: 'x'.repeat(100_000) });
  const panel = await openCalls(openPanel, chrome, site);
  await panel.pick('echo');
  await expect(panel.details).toContainText('first 65536 of 100011 bytes');
  await expect(panel.button('Replay')).toBeHidden();
});

test('saves the listed calls as a test that tabmux replay runs', async ({ chrome, site, agent, openPanel }) => {
  const page = await chrome.open(site.page(toolbox));
  await agent.run(site, 'echo', { text: 'same' });
  await agent.run(site, 'where');
  const panel = await openCalls(openPanel, chrome, site);
  await expect(panel.rows).toHaveCount(2);
  const file = join(chrome.home.dir, 'saved.json');
  writeFileSync(file, await panel.download('Save the listed calls as a test'));
  expect(await chrome.home.cli('replay', file)).toMatchObject({ code: 0 });

  await page.evaluate(() => history.pushState(null, '', '/moved'));
  expect(await chrome.home.cli('replay', file)).toMatchObject({ code: 1, stdout: expect.stringContaining('/moved') });
});
