// The Windows binary under Wine. A stand-in plays the extension, since no Windows browser runs here.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listed, StandIn, text } from '../host/stand-in.js';
import { test as base, eventually, expect } from '../support/fixtures.js';
import { Home } from '../support/home.js';
import { built, fromRoot } from '../support/paths.js';

const HOST = 'dev.tabmux.host';

/** A Windows user. `cli` and `connect` run the binary that they have unpacked. */
class WindowsHome extends Home {
  constructor() {
    super({ tabmuxHome: false });
    Object.assign(this.env, {
      WINEPREFIX: join(this.dir, 'wine'),
      WINEDEBUG: '-all',
      WINEDLLOVERRIDES: 'mscoree,mshtml=',
    });
    // Unless it is kept, the server ends with each command, and its helpers hold that command's pipes.
    mkdirSync(this.env.WINEPREFIX);
    execFileSync('wineserver', ['--persistent'], { env: this.env, stdio: 'ignore' });
    execFileSync('wine', ['wineboot', '--init'], { env: this.env, stdio: 'ignore' });
    const [user] = readdirSync(this.onDisk('C:\\users')).filter((name) => name !== 'Public');
    this.profile = `C:\\users\\${user}`;
    this.config = this.onDisk(`${this.profile}\\.config\\tabmux`);
    const unpacked = 'C:\\My Tools';
    cpSync(fromRoot('target/x86_64-pc-windows-gnu/debug/tabmux.exe'), this.onDisk(`${unpacked}\\tabmux.exe`));
    cpSync(built('chrome'), this.onDisk(`${unpacked}\\chrome`), { recursive: true });
    const library = this.onDisk('C:\\windows\\system32\\bcryptprimitives.dll');
    if (!existsSync(library)) compile('random.c', library, '-shared');
    this.command = ['wine', `${unpacked}\\tabmux.exe`];
  }

  onDisk(path) {
    return join(this.env.WINEPREFIX, 'drive_c', path.slice(3).replaceAll(/\\/g, '/'));
  }

  wine(...args) {
    return spawnSync('wine', args, { env: this.env, encoding: 'utf8' }).stdout;
  }

  /** The manifest that a browser would find. */
  manifest(browser) {
    const value = this.wine('reg', 'query', `HKCU\\Software\\${browser}\\NativeMessagingHosts\\${HOST}`, '/ve');
    const path = value.match(/REG_SZ +(.+?)\r?$/m)?.[1];
    return path && JSON.parse(readFileSync(this.onDisk(path), 'utf8'));
  }

  async remove() {
    await this.disconnectAll();
    spawnSync('wineserver', ['--kill'], { env: this.env });
    await super.remove();
  }
}

function compile(source, output, ...flags) {
  execFileSync('x86_64-w64-mingw32-gcc', [...flags, fromRoot(`tests/interop/windows/${source}`), '-o', output]);
}

const test = base.extend({
  windows: [
    async ({}, use) => {
      const home = new WindowsHome();
      await use(home);
      await home.remove();
    },
    { scope: 'worker', timeout: 180_000 },
  ],
  standIn: async ({ windows }, use) => {
    const started = [];
    await use(async (options) => started[started.push(await StandIn.start(windows, options)) - 1]);
    await windows.disconnectAll();
    for (const browser of started) await browser.close();
  },
});

test('install writes the keys that browsers read, and uninstall removes them @client', async ({ windows }) => {
  const keys = { chrome: 'Google\\Chrome', chromium: 'Chromium', edge: 'Microsoft\\Edge', firefox: 'Mozilla' };
  const installed = await windows.cli('install', ...Object.keys(keys).flatMap((name) => ['--browser', name]));
  expect(installed).toMatchObject({ code: 0 });
  for (const key of Object.values(keys)) expect(windows.manifest(key), key).toMatchObject({ path: windows.command[1] });
  expect(windows.manifest('Mozilla').allowed_extensions).toEqual(['tabmux@tabmux.dev']);

  expect(await windows.cli('uninstall')).toMatchObject({ code: 0 });
  for (const key of Object.values(keys)) expect(windows.manifest(key), key).toBeUndefined();
});

test('two clients call two hosts over named pipes, and see one of them die @client', async ({ windows, standIn }) => {
  const first = await windows.connect();
  const mail = { origin: 'https://mail.example' };
  const [shop] = [await standIn({ tools: [listed('buy')] }), await standIn({ tools: [listed('send', mail)] })];
  const second = await windows.connect();
  const names = async (agent) => (await agent.mcp.listTools()).tools.map(({ name }) => name);
  for (const agent of [first, second]) {
    await eventually(() => names(agent)).toEqual(expect.arrayContaining(['shop_example__buy', 'mail_example__send']));
    const said = `é😀\r\n\x1a${'x'.repeat(100_000)}`;
    expect((await agent.call('mail_example__send', { result: text(said) })).text).toBe(said);
  }

  const hanging = first.call('shop_example__buy');
  await eventually(() => shop.all('call')).toHaveLength(1);
  shop.host.kill('SIGKILL');
  expect((await hanging).text).toContain('unknown');
  await eventually(() => names(second)).not.toContain('shop_example__buy');
  await eventually(() => readdirSync(join(windows.config, 'sockets'))).toHaveLength(1);
});

test('a local server starts from a .cmd file, answers, and ends with its host @client', async ({
  windows,
  standIn,
}) => {
  const folder = windows.onDisk('C:\\my servers');
  mkdirSync(folder);
  compile('server.c', join(folder, 'notes-server.exe'));
  writeFileSync(join(folder, 'notes.cmd'), '@"%~dp0notes-server.exe" %*\r\n');
  mkdirSync(windows.config, { recursive: true });
  const notes = { command: 'notes', args: ['a b'], env: { PATH: 'C:\\my servers' }, share: true };
  writeFileSync(join(windows.config, 'servers.json'), JSON.stringify({ mcpServers: { notes } }));

  const browser = await standIn();
  const heard = () => JSON.stringify(browser.all('servers'));
  await eventually(heard).toContain('first_argument');
  const operation = { callTool: { name: 'first_argument', arguments: {} } };
  const run = { call: 1, operation, deadline: Date.now() + 60_000, mirrorAs: null };
  browser.send({ servers: { order: { key: 'notes', order: { run } } } });
  await eventually(heard).toContain('"text":"a b"');

  expect(processes()).toContain('notes-server.exe');
  await browser.close();
  await eventually(processes).not.toContain('notes-server.exe');
  rmSync(join(windows.config, 'servers.json'));

  function processes() {
    return windows.wine('winedbg', '--command', 'info proc');
  }
});

test('setup replaces a program that runs, and ends with a round trip @client', async ({ windows, standIn }) => {
  const { version } = JSON.parse(readFileSync(built('chrome/manifest.json')));
  const setup = (...options) => windows.cli('setup', '--browser', 'chrome', '--client', 'cursor', ...options);
  expect(await setup('--wait', '0')).toMatchObject({ code: 1, stderr: expect.stringContaining('no browser') });
  const { path } = windows.manifest('Google\\Chrome');
  expect(path).toBe(`${windows.profile}\\.config\\tabmux\\app\\tabmux.exe`);
  const cursor = JSON.parse(readFileSync(windows.onDisk(`${windows.profile}\\.cursor\\mcp.json`)));
  expect(cursor.mcpServers.tabmux.command).toBe(path);

  await standIn({ command: ['wine', path], version });
  expect(await setup()).toMatchObject({ code: 0, stdout: expect.stringContaining('It works') });
});
