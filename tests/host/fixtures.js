import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { test as base } from '../support/fixtures.js';
import { BINARY } from '../support/paths.js';
import { StandIn } from './stand-in.js';

export { eventually, expect, textOf } from '../support/fixtures.js';

export const TOKEN = 'token-for-tests';

export const test = base.extend({
  /** Starts a stand-in for the extension, in `home` unless the options name another. */
  standIn: async ({ home }, use) => {
    const started = [];
    await use(async (options) => started[started.push(await StandIn.start(options?.home ?? home, options)) - 1]);
    await Promise.all(started.map((browser) => browser.close()));
  },

  /** Starts a `tabmux` command that keeps running: `{child, lines, exited}`. */
  start: async ({}, use) => {
    const started = [];
    await use((env, ...args) => {
      const child = spawn(BINARY, args, { env });
      const command = { child, lines: createInterface(child.stdout), exited: once(child, 'close') };
      started.push(command);
      return command;
    });
    for (const { child } of started) child.kill();
    await Promise.all(started.map(({ exited }) => exited));
  },

  /** Starts `tabmux serve` on a free port, and gives the URL of `/mcp`. */
  serve: ({ start }, use) =>
    use(async (home, args = [], env = { TABMUX_TOKEN: TOKEN }) => {
      const [line] = await once(start({ ...home.env, ...env }, 'serve', '--port', '0', ...args).lines, 'line');
      return new URL(line.match(/http:\S+/)[0]);
    }),
});
