// What agents and `doctor` say of a server whose tools are not there.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { FILESYSTEM, UNRULY, configure, eventually, expect, node, test, whoami } from './fixtures.js';

async function doctor(home) {
  const checks = JSON.parse((await home.cli('doctor', '--json')).stdout).filter(({ link }) => link === 'server');
  return checks.map(({ status, detail }) => `${status} ${detail}`);
}

test('one bad entry costs itself alone, and each missing server is named with its cause', async ({
  chrome,
  agent,
  view,
}) => {
  const folder = join(chrome.home.dir, 'not-yet');
  const leaks = 'console.error("Error: bad key " + process.env.KEY); throw 1';
  configure(chrome.home, {
    copilot: { ...node(UNRULY), type: 'local', tools: ['*'], timeoutSeconds: '30' },
    odd: { ...node(UNRULY), args: 7 },
    files: node(FILESYSTEM, folder),
    leaky: { ...node('-e', leaks), env: { KEY: 'sk-0123456789abcdef' } },
    kept_inside: { ...node(UNRULY), share: false },
  });
  await whoami(agent, 'copilot');
  await view.shows('kept_inside', 'running');

  const narrow = await chrome.home.connect(['--site', 'server:files', '--plain-names']);
  for (const [client, name, cause] of [
    [agent, 'odd__echo', /"odd" is down.*line 1: "args" must be a list/],
    [agent, 'files__read_file', /"files" is down.*exit status: 1.*directories/],
    [narrow, 'read_file', /"files" is down/],
    [agent, 'leaky__any', /"leaky" is down.*bad key REDACTED/],
    [agent, 'kept-inside__echo', /"kept_inside" is not shared.*"share": true/],
  ]) {
    await eventually(async () => (await client.call(name)).text).toMatch(cause);
  }
  const { notice } = (await agent.call('list_tabs')).structuredContent;
  expect(notice).toMatch(/without "share": true.*"files" is down.*"odd" is down/);
  expect(notice).not.toContain('kept');
  expect((await narrow.call('list_tabs')).text).not.toMatch(/odd|leaky/);

  expect(await doctor(chrome.home)).toEqual([
    expect.stringMatching(/^broken "odd" cannot run.*line 1: "args"/),
    expect.stringMatching(/^ok "copilot"/),
    expect.stringMatching(/^broken "files".*not-yet/),
    expect.stringMatching(/^broken "leaky".*REDACTED/),
    expect.stringMatching(/^note "kept_inside".*not shared/),
  ]);

  // No waiting for the next attempt: the call asks for one.
  mkdirSync(folder);
  expect((await agent.call('files__list_allowed_directories')).text).toContain('not-yet');

  configure(chrome.home, '{"mcpServers": {\n"new": }}');
  await expect(view.page.getByText('line 2')).toBeVisible();
  expect((await agent.call('new__any')).text).toContain('servers.json has a mistake');
  expect((await doctor(chrome.home)).filter((it) => it.includes('line 2'))).toEqual([expect.stringMatching(/^broken/)]);
});

test('doctor reads the file with no browser running', async ({ home }) => {
  configure(home, { fine: node(UNRULY), odd: { url: 'http://a.test', type: 'ws' }, off: { disabled: true } });
  expect(await doctor(home)).toEqual([expect.stringMatching(/^broken "odd" cannot run.*"type" must be/)]);
});
