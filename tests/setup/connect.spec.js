import {
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from '../support/fixtures.js';
import { BINARY } from '../support/paths.js';

const read = (home, path) => readFileSync(join(home.dir, path), 'utf8');

for (const [client, path, section, flag] of [
  ['claude-desktop', '.config/Claude/claude_desktop_config.json', 'mcpServers', '--max-text'],
  ['claude-code', '.claude.json', 'mcpServers', undefined],
  ['gemini', '.gemini/settings.json', 'mcpServers', undefined],
  ['cursor', '.cursor/mcp.json', 'mcpServers', '--max-tools'],
  ['vscode', '.config/Code/User/mcp.json', 'servers', '--max-tools'],
]) {
  test(`connect ${client} writes an entry that starts`, async ({ home }) => {
    expect(await home.cli('connect', client)).toMatchObject({ code: 0 });
    const { command, args, env } = JSON.parse(read(home, path))[section].tabmux;
    expect({ env, flag: args[1] }).toEqual({ env: { TABMUX_HOME: home.dir }, flag });

    const mcp = new Client({ name: client, version: '1' });
    await mcp.connect(new StdioClientTransport({ command, args, env }));
    expect((await mcp.listTools()).tools.map(({ name }) => name)).toContain('call_tool');
    await mcp.close();
  });
}

test('connect codex prints its TOML without writing, and writes the same', async ({ newHome }) => {
  const home = await newHome({ tabmuxHome: false });
  const options = ['--', '--max-tools', '9'];
  const expected = `[mcp_servers.tabmux]\ncommand = "${realpathSync(BINARY)}"\nargs = ["mcp", "--max-text", "10000", "--max-tools", "9"]\n`;
  expect((await home.cli('connect', 'codex', '--print', ...options)).stdout).toBe(expected);
  expect(readdirSync(home.dir)).toEqual([]);
  await home.cli('connect', 'codex', ...options);
  expect(read(home, '.codex/config.toml')).toBe(expected);
});

test('connect keeps comments, a link and permissions, and makes one backup for each change', async ({ home }) => {
  const original = '{\n  // mine\n  "mcpServers": {\n    "other": { "command": "other" },\n  },\n}\n';
  const [real, link] = [join(home.dir, 'dotfile.json'), join(home.dir, '.cursor/mcp.json')];
  writeFileSync(real, original, { mode: 0o640 });
  mkdirSync(join(home.dir, '.cursor'));
  symlinkSync(real, link);

  await home.cli('connect', 'cursor');
  await home.cli('connect', 'cursor');
  expect(read(home, 'dotfile.json')).toMatch(/\/\/ mine[^]*"other"[^]*"tabmux"/);
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  expect(readdirSync(join(home.dir, '.cursor'))).toEqual(['mcp.json', 'mcp.json.tabmux-1.bak']);

  await home.cli('connect', 'cursor', '--remove');
  expect([read(home, 'dotfile.json'), read(home, '.cursor/mcp.json.tabmux-1.bak')]).toEqual([original, original]);
});

test('connect leaves a broken config alone and names the line', async ({ home }) => {
  const broken = '{\n  "mcpServers": ]\n}';
  writeFileSync(join(home.dir, '.claude.json'), broken);
  expect(await home.cli('connect', 'claude-code')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('line 2'),
  });
  expect(read(home, '.claude.json')).toBe(broken);
});

test('connect warns of what the client itself would refuse, and says what it does not reach', async ({ home }) => {
  const path = join(home.dir, 'config.json');
  for (const [client, slip, isRefused] of [
    ['claude-desktop', '"a": {},', true],
    ['claude-code', '"a": {"n": NaN}', true],
    ['claude-code', '"a": {} /* mine */', true],
    ['gemini', '"a": {} /* mine */', false],
    ['cursor', '"a": {},', false],
  ]) {
    writeFileSync(path, `{\n"other": {${slip}},\n"mcpServers": {}\n}`);
    const { stderr } = await home.cli('connect', client, '--config', path);
    expect(stderr.includes('line 2'), `${client} ${slip}`).toBe(isRefused);
  }
  expect((await home.cli('connect', 'vscode')).stdout).toMatch(/default profile.*--config/);
});

test('connect renews the options that a release wrote, and keeps those that the user chose', async ({ home }) => {
  for (const [size, args] of [
    ['75000', ['mcp']],
    ['20000', ['mcp', '--max-text', '20000']],
  ]) {
    const tabmux = { command: 'old', args: ['mcp', '--max-text', size] };
    writeFileSync(join(home.dir, '.claude.json'), JSON.stringify({ mcpServers: { tabmux } }));
    await home.cli('connect', 'claude-code');
    expect(JSON.parse(read(home, '.claude.json')).mcpServers.tabmux.args).toEqual(args);
  }
});
