import { once } from 'node:events';
import { TOKEN, eventually, expect, test } from './fixtures.js';
import { listed, text } from './stand-in.js';

const echo = listed('echo');

test('at debug level each call is logged, without its arguments, its result or the token', async ({
  home,
  start,
  standIn,
}) => {
  home.env.TABMUX_LOG = 'debug';
  await standIn({ tools: [echo] });
  const server = start({ ...home.env, TABMUX_TOKEN: TOKEN }, 'serve', '--port', '0');
  let stderr = '';
  server.child.stderr.on('data', (written) => (stderr += written));
  const url = new URL(/http:\S+/.exec(await once(server.lines, 'line'))[0]);
  const agent = await home.connectOverHttp(url, TOKEN);
  await agent.call(echo.name, { password: 'private argument', result: text('private result') });

  await eventually(() => stderr).toContain(echo.name);
  const { stdout } = await home.cli('logs');
  expect(stdout).toContain(echo.name);
  expect(stdout + stderr).not.toMatch(new RegExp(`private|${TOKEN}`));
  expect((await home.cli('logs', '-n', '1')).stdout.trim().split('\n')).toHaveLength(1);
  await agent.mcp.close();
});

test('by default the host logs its life and no call, and commands say nothing', async ({ home, standIn }) => {
  expect(await home.cli('logs')).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('No host') });
  const browser = await standIn({ tools: [echo] });
  const call = await home.cli('call', echo.name, JSON.stringify({ result: text('hi') }));
  expect(call).toEqual({ code: 0, stdout: 'hi\n', stderr: '' });
  await browser.close();
  const { stdout } = await home.cli('logs');
  expect(stdout).toMatch(/started[^]*stopped/);
  expect(stdout).not.toContain(echo.name);

  home.env.TABMUX_LOG = 'loud';
  expect((await home.cli('logs')).stderr).toContain('TABMUX_LOG must be');
});
