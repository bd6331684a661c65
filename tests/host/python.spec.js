import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { BINARY, fromRoot } from '../support/paths.js';
import { toolbox } from '../support/toolbox.js';
import { TOKEN, expect, test } from './fixtures.js';

const run = promisify(execFile);
const CLIENT = 'mcp==2.4.1';
const VENV = fromRoot('target/python-client');
const PYTHON = `${VENV}/bin/python`;

test.beforeAll(async () => {
  const installed = `${VENV}/${CLIENT}`;
  if (existsSync(installed)) return;
  test.setTimeout(300_000);
  await run('python3', ['-m', 'venv', VENV]);
  await run(PYTHON, ['-m', 'pip', 'install', '--quiet', CLIENT]);
  writeFileSync(installed, '');
});

test('the official Python client works over both transports, with and without a handshake', async ({
  chrome,
  agent,
  site,
  serve,
}) => {
  await chrome.open(site.page(toolbox));
  const { name } = await agent.tool(site, 'echo');
  const args = [fromRoot('tests/host/python-client.py'), BINARY, (await serve(chrome.home)).href, TOKEN, name];
  const { stdout } = await run(PYTHON, args, { env: chrome.home.env });
  const revisions = ['2025-11-25', '2025-11-25', '2026-07-28', '2026-07-28'];
  expect(JSON.parse(stdout)).toEqual(
    revisions.map((revision) => ({ revision, listed: true, text: 'Größe 😀', refused: true })),
  );
});
