import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BINARY } from '../support/paths.js';
import { expect, step, Tab, test } from './fixtures.js';

const names = async (agent) => (await agent.mcp.listTools()).tools.map(({ name }) => name);
const UPLOAD = '<input type=file aria-label=File onchange="files[0].text().then(say)">';

test('--no-control and --tool remove the tools, from call_tool too', async ({ chrome, show }) => {
  const { handle: tab } = await show('<button onclick="say(`Paid`)">Pay</button>');
  const [none, reader] = [
    await chrome.home.connect(['--no-control']),
    await chrome.home.connect(['--tool', 'page_read']),
  ];
  expect((await names(none)).join()).not.toMatch(/page_(read|act|screenshot)|request_access|propose_script|save_tool/);
  expect((await none.call('list_tabs')).text).not.toMatch(new RegExp(`${tab}|request_access`));
  expect(await none.call('call_tool', { name: 'page_read', arguments: { tab } })).toMatchObject({ isError: true });
  const steps = [step('click', 'button "Pay"')];
  expect(await reader.call('call_tool', { name: 'page_act', arguments: { tab, steps } })).toMatchObject({
    isError: true,
  });
  expect(await new Tab(reader, tab).read()).toMatch(/button "Pay" \[e\d+\]$/);
});

test('--site holds at every step, though the user has granted the next site', async ({
  chrome,
  site,
  show,
  visit,
  newSite,
}) => {
  const other = await newSite();
  const url = other.page(null, { body: 'Payroll' });
  const foreign = await visit(url);
  const { handle } = await show(`<iframe src="${url}"></iframe><a href="${url}">On</a>`);
  const agent = await chrome.home.connect(['--site', site.origin]);
  const tab = new Tab(agent, handle);
  const answers = [
    await tab.read(),
    (await agent.call('page_read', { tab: foreign.handle })).text,
    await tab.fail(step('click', 'link "On"'), step('wait', undefined, 'Pay')),
  ];
  expect(answers.join()).not.toMatch(new RegExp(`Payroll|${other.port}`));
  expect((await agent.call('request_access', { url, reason: 'Why not', control: true })).text).toContain('confined');
});

test("a page's tools come first under --max-tools, and keep their names under --plain-names", async ({
  chrome,
  agent,
  site,
  show,
}) => {
  const { handle: tab } = await show('Text', () => {
    for (const name of ['page_read', 'second'])
      document.modelContext.registerTool({ name, description: 'Its own.', execute: () => 'own' });
  });
  await agent.tool(site, 'second');
  const few = await chrome.home.connect(['--max-tools', '6']);
  expect([await few.names(site), (await names(few)).length]).toEqual([['page_read', 'second'], 6]);
  expect((await few.call('find_tools', { query: 'screenshot' })).text).toContain('page_screenshot');
  expect((await few.call('call_tool', { name: 'page_read', arguments: { tab } })).text).toContain('"Text"');
  expect((await (await chrome.home.connect(['--plain-names', '--site', site.origin])).call('page_read')).text).toBe(
    'own',
  );
});

test('no file leaves that is outside --files, hidden, or linked to from inside', async ({ chrome, show, folder }) => {
  const tab = await show(UPLOAD);
  const outside = join(chrome.home.dir, 'diary.txt');
  mkdirSync(join(folder, '.git'));
  for (const path of [outside, join(folder, '.env'), join(folder, '.git/config')]) writeFileSync(path, 'Private');
  symlinkSync(outside, join(folder, 'link.txt'));
  symlinkSync(join(folder, '.env'), join(folder, 'env.txt'));
  const upload = (path) => step('upload', { target: 'css=input', files: [path] });
  for (const path of [outside, '../diary.txt', 'link.txt', '.env', 'env.txt', '.git/config', '.']) {
    expect(await tab.fail(upload(path)), path).toMatch(/cannot be sent.*No step was done/);
  }
  writeFileSync(join(folder, 'huge.bin'), Buffer.alloc(21 << 20));
  expect(await tab.fail(upload('huge.bin'))).toContain('limit of 20 MB');
  expect(await new Tab(await chrome.home.connect(), tab.handle).fail(upload(outside))).toContain('--files');
  expect(await tab.read()).not.toContain('Private');
});

test('tabmux call reads and writes files in its own folder', async ({ chrome, show, site, folder }) => {
  site.file('/get', 'text/plain', 'Receipt', { 'content-disposition': 'attachment; filename="../.profile"' });
  const { handle: tab } = await show(`${UPLOAD}<a href=/get>Get</a>`);
  writeFileSync(join(folder, 'note.txt'), 'My note');
  const steps = [step('upload', { target: 'button "File"', files: ['note.txt'] }), step('click', 'link "Get"')];
  const { stdout } = await promisify(execFile)(BINARY, ['call', 'page_act', JSON.stringify({ tab, steps })], {
    cwd: folder,
    env: chrome.home.env,
  });
  expect(stdout).toContain('+ "My note"');
  const [, path] = /Saved as (.*)/.exec(stdout);
  expect([path.replace(folder, ''), readFileSync(path, 'utf8')]).toEqual([
    expect.stringMatching(/^\/[^./][^/]*$/),
    'Receipt',
  ]);
});
