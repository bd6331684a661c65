import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BINARY } from '../support/paths.js';
import {
  UNRULY,
  alive,
  configure,
  eventually,
  expect,
  listed,
  node,
  run,
  serversView,
  test,
  whoami,
} from './fixtures.js';

test('edits apply live, and a mistake names its line and stops nothing', async ({ chrome, agent, view }) => {
  const entry = JSON.stringify(node(UNRULY));
  configure(chrome.home, `\ufeff// From VS Code\r\n{"servers": {"one": ${entry},},}`);
  const { pids } = await whoami(agent, 'one');

  configure(chrome.home, `{"mcpServers": {\n"one": ${entry},\n"two": {"command": }}}`);
  await expect(view.page.getByText('line 3')).toBeVisible();
  expect((await whoami(agent, 'one')).pids).toEqual(pids);

  configure(chrome.home, { one: node(UNRULY), two: node(UNRULY) });
  await whoami(agent, 'two');
  await expect(view.page.getByText('line 3')).toBeHidden();
  expect((await whoami(agent, 'one')).pids).toEqual(pids);

  configure(chrome.home, { one: node(UNRULY, 'changed') });
  await eventually(async () => (await whoami(agent, 'one')).args).toEqual(['changed']);
  expect(alive(pids)).toEqual([]);
  await eventually(() => listed(agent)).not.toContain('two__whoami');
});

test('a server gets its env and cwd, and none of the rights of the browser', async ({ chrome, agent, view }) => {
  const { dir } = chrome.home;
  mkdirSync(join(dir, 'work'));
  writeFileSync(join(dir, 'secrets.env'), '# mine\r\nFROM_FILE=yes\r\n');
  const fields = { cwd: '~/work', env: { PORT: 80, WHERE: '${env:HOME}' }, envFile: 'secrets.env' };
  configure(chrome.home, { my_server: { ...node(UNRULY, '${PORT}; $(exit)'), ...fields } });
  await view.shows('my_server', 'running');

  const { cwd, env, args } = await whoami(agent, 'my-server');
  expect({ cwd, args }).toEqual({ cwd: realpathSync(join(dir, 'work')), args: ['80; $(exit)'] });
  expect(env).toMatchObject({ PORT: '80', WHERE: dir, FROM_FILE: 'yes' });
  expect(env).not.toHaveProperty('TABMUX_TRUST_CLI');
});

test('only a shared server reaches MCP clients, and the panel has both', async ({ chrome, agent, view }) => {
  configure(chrome.home, { open: node(UNRULY), kept: { ...node(UNRULY), share: undefined } });
  await view.shows('kept', 'running');
  await expect(view.card('kept')).toContainText('9 tools');
  expect((await run(agent, 'open__echo', { value: 1 })).text).toBe('1');

  expect((await listed(agent)).filter((name) => name.startsWith('kept'))).toEqual([]);
  expect((await agent.call('call_tool', { name: 'kept__echo', arguments: { value: 1 } })).isError).toBe(true);
});

test('an entry for Tabmux itself is left out, however it is wrapped', async ({ chrome, agent, view }) => {
  configure(chrome.home, {
    direct: { command: BINARY, args: ['mcp'], share: true },
    wrapped: { command: 'sh', args: ['-c', 'exec "$0" mcp', BINARY], share: true },
  });
  for (const key of ['direct', 'wrapped']) await expect(view.card(key)).toContainText('Tabmux itself');
  expect((await listed(agent)).filter((name) => /^(direct|wrapped)/.test(name))).toEqual([]);
});

test('a browser with a bare PATH finds what the shell and the installers have', async ({ home, launch }) => {
  const install = (path) => {
    mkdirSync(dirname(join(home.dir, path)), { recursive: true });
    writeFileSync(join(home.dir, path), `#!/bin/sh\nexec '${process.execPath}' '${UNRULY}' ${path}\n`, { mode: 0o755 });
  };
  install('managed/bin/npx');
  install('.local/bin/uvx-for-test');
  writeFileSync(join(home.dir, '.bash_profile'), 'echo Welcome\nPATH="$HOME/managed/bin:$PATH"\n');
  const entry = (command) => ({ command, share: true });
  configure(home, { js: entry('npx -y something'), py: entry('uvx-for-test'), none: entry('no-such-program') });

  const view = await serversView(await launch({ env: { PATH: '/usr/bin:/bin', SHELL: '/bin/bash' } }));
  const agent = await home.connect();
  expect((await whoami(agent, 'js')).args).toEqual(['managed/bin/npx']);
  expect((await whoami(agent, 'py')).args).toEqual(['.local/bin/uvx-for-test']);
  await expect(view.card('none')).toContainText(/cannot find a program `no-such-program`.*PATH tried: .*managed\/bin/);
});

test('a server that asks for a sandbox is not started, and a tool filter holds', async ({ chrome, agent, view }) => {
  configure(chrome.home, {
    boxed: { ...node(UNRULY), sandboxEnabled: true },
    narrow: { ...node(UNRULY), includeTools: ['whoami'] },
  });
  await expect(view.card('boxed')).toContainText('asks for a sandbox');
  await whoami(agent, 'narrow');
  expect((await listed(agent)).filter((name) => /^(boxed|narrow)_/.test(name))).toEqual(['narrow__whoami']);
});
