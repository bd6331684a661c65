import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, hostOf, test } from '../support/fixtures.js';
import { built, fromRoot } from '../support/paths.js';
import { oneTool } from '../support/toolbox.js';

const run = (program, args, options) => execFileSync(program, args, { encoding: 'utf8', ...options });
const archives = (end) =>
  readdirSync(built('release'))
    .filter((name) => name.endsWith(end))
    .map((name) => built(`release/${name}`));
const archive = (end) => archives(end)[0];
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

test.beforeAll(() => {
  test.setTimeout(300_000);
  // Not through cargo, which would wait for the lints that run beside these tests.
  run(fromRoot('target/debug/xtask'), ['package', '--no-build'], { cwd: fromRoot('') });
});

test('the host archive works outside the checkout, from install to a call', async ({ home, launch, site }) => {
  const [folder, profile] = ['My Tools', 'profile'].map((name) => join(realpathSync(home.dir), name));
  mkdirSync(folder);
  run('tar', ['-xzf', archive('.tar.gz'), '--strip-components=1', '-C', folder]);
  const printed = run(join(folder, 'tabmux'), ['install', '--user-data-dir', profile], { env: home.env });
  const extension = printed.match(/pick:\n +(.+)/)[1];
  expect(extension).toBe(join(folder, 'chrome'));

  const browser = await launch({ profile, extension, installHost: false });
  await browser.open(site.page(oneTool, { data: 'hello' }));
  expect((await (await home.connect()).run(site, 'hello')).text).toBe('hello');
});

test('each archive has the licences, and the store zips have a manifest and icons', () => {
  const zips = ['chrome.zip', 'firefox.zip'].map((end) => run('python3', ['-m', 'zipfile', '--list', archive(end)]));
  const isCommand = (path) => /tabmux-[\d.]+\.tgz$/.test(path);
  const withOthersCode = [archive('.tar.gz'), ...archives('.tgz').filter((path) => !isCommand(path))];
  const tarballs = withOthersCode.map((path) => run('tar', ['-tzf', path]));
  for (const listing of zips) for (const file of [/^manifest\.json/m, /^icon-128\.png/m]) expect(listing).toMatch(file);
  for (const listing of [...zips, ...tarballs])
    for (const file of ['LICENSE-MIT', 'LICENSE-APACHE', 'THIRD']) expect(listing).toContain(file);
});

/** A user who has Node.js, no Rust and these folders, and how they run the local tarballs. */
async function npmUser(newHome, folders) {
  const home = await newHome({ tabmuxHome: false });
  const dir = realpathSync(home.dir);
  for (const folder of ['bin', ...folders]) mkdirSync(join(dir, folder), { recursive: true });
  for (const program of ['node', 'npx', 'sh', 'script'])
    symlinkSync(realpathSync(run('which', [program]).trim()), join(dir, 'bin', program));
  const env = { ...home.env, PATH: join(dir, 'bin'), SHELL: join(dir, 'bin/sh'), NO_UPDATE_NOTIFIER: '1' };
  const packages = archives('.tgz').filter((path) => !path.includes('-sdk-'));
  const npx = `npx --offline --yes ${packages.map((path) => `--package='${path}'`).join(' ')} tabmux`;
  const start = (args, { inTerminal } = {}) => {
    const command = inTerminal ? ['script', '-qec', `${npx} ${args}`, '/dev/null'] : ['sh', '-c', `${npx} ${args}`];
    const child = spawn(command[0], command.slice(1), { env, cwd: dir });
    const running = { said: '', type: (text) => child.stdin.write(text) };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (running.said += text));
    running.ended = once(child, 'close').then(([code]) => ({ code, said: running.said }));
    running.says = (text) => expect.poll(() => running.said, { timeout: 60_000 }).toContain(text);
    return running;
  };
  return { home, dir, app: join(dir, '.config/tabmux/app'), start };
}

test('npx tabmux setup leads to a round trip, and what it installs outlives the cache', async ({
  newHome,
  launch,
  site,
}) => {
  const { home, dir, app, start } = await npmUser(newHome, ['.cursor', '.codex', '.config/Claude']);
  const profile = join(dir, 'profile');
  const setup = start(`setup --user-data-dir ${profile}`, { inTerminal: true });
  await setup.says('Add Tabmux to Claude Desktop?');
  expect(setup.said).toContain('Quit Claude Desktop fully first');
  setup.type('n\n');
  await setup.says('Add Tabmux to Cursor?');
  setup.type('\n');
  await setup.says('Add Tabmux to Codex?');
  setup.type('no\n');
  await setup.says('Waiting for the browser');
  const extension = setup.said.match(/pick:\s+(.+)/)[1];
  expect(extension).toBe(join(app, 'chrome'));
  const browser = await launch({ home, profile, extension, installHost: false });
  expect(await setup.ended).toEqual({ code: 0, said: expect.stringContaining('It works') });
  expect([...readdirSync(join(dir, '.codex')), ...readdirSync(join(dir, '.config/Claude'))]).toEqual([]);

  // As for an update, while the browser runs the installed host.
  expect(await start(`setup --user-data-dir ${profile} --client codex`).ended).toMatchObject({ code: 0 });
  expect(readFileSync(join(dir, '.codex/config.toml'), 'utf8')).toContain(join(app, 'tabmux'));
  expect(readdirSync(app)).toEqual(['chrome', 'chrome-no-debugger', 'firefox', 'tabmux']);

  rmSync(join(dir, '.npm'), { recursive: true });
  await browser.close();
  const again = await launch({ home, profile, extension, installHost: false });
  await hostOf(again);
  await again.open(site.page(oneTool, { data: 'hello' }));
  const { command } = readJson(dir, '.cursor/mcp.json').mcpServers.tabmux;
  expect(command).toBe(join(app, 'tabmux'));
  const { name } = await (await home.connect()).tool(site, 'hello');
  expect(run(command, ['call', name], { env: home.env })).toContain('hello');
});

test('with no terminal setup changes no client, and nothing names or downgrades a copy in vain', async ({
  newHome,
}) => {
  const { dir, app, start } = await npmUser(newHome, ['.cursor', '.config/vivaldi']);
  const { code, said } = await start('setup --wait 0').ended;
  expect([code, said]).toEqual([1, expect.stringMatching(/tabmux connect cursor[^]*no browser with Tabmux/)]);
  expect(readdirSync(join(dir, '.cursor'))).toEqual([]);

  expect(await start('install').ended).toMatchObject({ code: 0 });
  expect(readJson(dir, '.config/vivaldi/NativeMessagingHosts/dev.tabmux.host.json').path).toBe(join(app, 'tabmux'));
  expect((await start('connect cursor --print').ended).said).toContain(join(app, 'tabmux'));

  writeFileSync(join(app, 'chrome/manifest.json'), '{ "version": "10.0.0" }');
  expect(await start('setup').ended).toEqual({ code: 1, said: expect.stringContaining('10.0.0 is installed') });
  for (const path of archives('.tgz'))
    expect(JSON.parse(run('tar', ['-xzOf', path, 'package/package.json'])).scripts).toBeUndefined();
});
