import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Agent } from '../support/agent.js';
import { CHROMIUM } from '../support/browser.js';
import { startDisplay } from '../support/display.js';
import { BINARY } from '../support/paths.js';
import { eventually, expect, saying, shop, test } from './fixtures.js';

/** Like branded Chrome it ignores `--load-extension`, and it knows the tests' remote sites. */
const CHROME = `#!/bin/sh
for flag; do shift; case $flag in --load-extension*) ;; *) set -- "$@" "$flag";; esac; done
exec ${CHROMIUM} '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND' "$@"`;

test('two runs at once each see their own page, and leave nothing', async ({ author, home, site, newSite }) => {
  const remote = await newSite({ remote: true });
  const late = () => {
    const registered = new Promise((resolve) => setTimeout(resolve, 1500)).then(() =>
      document.modelContext.registerTool({ name: 'late', description: 'Comes late', execute() {} }),
    );
    document.modelContext.registerTool({ name: 'early', description: 'Comes early', execute() {} });
    document.modelContext.waitForToolsUntil(registered);
    alert('Welcome');
  };
  author.write('google-chrome', CHROME, { mode: 0o755 });
  const found = { CHROMIUM: '', PATH: `${author.dir}:${process.env.PATH}` };
  const [first, second] = await Promise.all([
    author.cli(['run', '--url', site.page(shop), '--', 'sh', '-c', 'env -i PATH="$PATH" tabmux tools; exit 7']),
    author.cli(['run', '--url', remote.page(late), '--', 'tabmux', 'tools'], found),
  ]);
  const ofSites = ({ stdout }) => stdout.match(/(?<=\thttp:\S+\t).*/g);
  expect([first.code, ofSites(first)]).toEqual([7, ["The shop's buy", "The shop's check_out", "The shop's refund"]]);
  expect([second.code, ofSites(second), second.stderr]).toEqual([0, ['Comes early', 'Comes late'], '']);
  expect(author.leftovers()).toEqual([]);
  expect(readdirSync(home.dir).sort()).toEqual(['project', 'tmp']);
});

test('it is an MCP server, with a userscript, a recipe and control', async ({ author, site }) => {
  const script = `// ==UserScript==\n// @name Notes\n// @match ${site.origin}/*\n// @run-at document-start\n// ==/UserScript==
    document.modelContext.registerTool({ name: 'note', description: 'Takes a note', execute: () => 'Noted' });`;
  const steps = [
    { do: 'goto', value: '/' },
    { do: 'read', target: 'heading "Hello"', as: 'title' },
  ];
  const recipes = {
    version: 1,
    site: 'https://elsewhere.example',
    tools: [{ name: 'title', description: 'Reads the title', steps }],
  };
  const args = ['run', '--url', site.page(null, { path: '/', body: '<h1>Hello</h1>' }), '--control'];
  args.push('--script', author.write('notes.user.js', script), '--recipe', author.write('recipes.json', recipes));
  const agent = new Agent(new Client({ name: 'test', version: '1' }));
  const errors = [];
  agent.mcp.onerror = (error) => errors.push(error);
  const server = { command: BINARY, args: [...args, '--', 'tabmux', 'mcp'], env: author.env, cwd: author.dir };
  await agent.mcp.connect(new StdioClientTransport({ ...server, stderr: 'ignore' }));

  expect(await agent.names(site)).toEqual(['note', 'title']);
  expect((await agent.run(site, 'note')).text).toBe('Noted');
  const [{ tab }] = (await agent.call('list_tabs')).structuredContent.tabs;
  expect((await agent.call('page_read', { tab })).text).toContain('heading "Hello"');
  expect((await agent.run(site, 'title')).text).toContain('Hello');
  await agent.mcp.close();
  await eventually(() => author.leftovers()).toEqual([]);
  expect(errors).toEqual([]);
});

test('a signal ends the command, its children and the browser', async ({ author, site }) => {
  const interrupted = author.cli(['run', '--', 'sh', '-c', 'sleep 1000 & echo started; wait']);
  await once(interrupted.child.stdout, 'data');
  interrupted.child.kill('SIGINT');
  expect((await interrupted).code).toBe(130);
  expect(author.leftovers()).toEqual([]);

  // While a page loads; and a kill, which leaves the browser to end by itself.
  for (const [signal, code] of [
    ['SIGTERM', 143],
    ['SIGKILL', 'SIGKILL'],
  ]) {
    const url = site.route('/never', () => loading.child.kill(signal));
    const loading = author.cli(['run', '--url', url, '--', 'echo', 'ran']);
    expect(await loading).toMatchObject({ code, stdout: '' });
    await eventually(() => author.leftovers()).toEqual([]);
  }
});

test('a kept profile stays signed in, serves one run at a time, and keeps no control', async ({ author, site }) => {
  const url = site.page(() => {
    const known = document.cookie;
    document.cookie = 'user=ada; max-age=1000';
    document.modelContext.registerTool({ name: 'who', description: `Signed in: ${known}.`, execute() {} });
  });
  const run = (flags, script, env) =>
    author.cli(['run', '--url', url, '--profile', 'kept', ...flags, '--', 'sh', '-c', script], env);
  const display = await startDisplay();
  const first = await run(['--control', '--headed'], 'tabmux tools; tabmux sites; tabmux run --profile kept -- true', {
    DISPLAY: display.name,
  }).finally(() => display.stop());
  expect(first).toEqual({
    code: 2,
    stdout: expect.stringMatching(/Signed in: \.[^]*allow, control/),
    stderr: saying('another run'),
  });
  expect(await run([], 'tabmux tools; tabmux sites')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Signed in: user=ada[^]*\tallow\t/),
  });
});

test('what keeps it from starting is named, and the command does not run', async ({ author, newSite }) => {
  mkdirSync(join(author.dir, 'mine'));
  author.write('mine/Local State', '{}');
  const broken = join(
    author.dir,
    author.write('broken', '#!/bin/sh\necho "libnss3.so is missing" >&2; exit 9', { mode: 0o755 }),
  );
  const stopped = await newSite();
  stopped.stop();
  for (const [flags, env, code, cause] of [
    [[], { CHROMIUM: '', PATH: author.dir }, 1, 'Install one'],
    [[], { CHROMIUM: '/nowhere' }, 1, '/nowhere, which is no program'],
    [[], { CHROMIUM: broken }, 1, 'libnss3.so is missing'],
    [['--profile', 'mine'], {}, 2, 'only a new folder'],
    [['--script', 'none.user.js'], {}, 2, 'none.user.js'],
    [['--url', stopped.origin], {}, 1, `cannot load ${stopped.origin}/: net::ERR_CONNECTION_REFUSED`],
  ]) {
    expect(await author.cli(['run', ...flags, '--', 'echo', 'ran'], env)).toEqual({
      code,
      stdout: '',
      stderr: saying(cause),
    });
  }
  expect(readdirSync(join(author.dir, 'mine'))).toEqual(['Local State']);
  expect(author.leftovers()).toEqual([]);
});
