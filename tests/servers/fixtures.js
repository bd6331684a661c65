import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base, eventually, expect } from '../support/fixtures.js';
import { fromRoot } from '../support/paths.js';

export { eventually, expect };

export const EVERYTHING = fromRoot('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
export const FILESYSTEM = fromRoot('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
export const UNRULY = fromRoot('tests/servers/unruly-server.js');

/** The entry of a shared server that Node runs. */
export const node = (...args) => ({ command: process.execPath, args, share: true });

export const configPath = (home) => join(home.dir, 'servers.json');

/** Writes these entries, or this text, to `servers.json`. */
export function configure(home, servers) {
  writeFileSync(configPath(home), typeof servers === 'string' ? servers : JSON.stringify({ mcpServers: servers }));
}

export const listed = async (agent) => (await agent.mcp.listTools()).tools.map((tool) => tool.name);

/** Waits until the tool is listed, and calls it. */
export async function run(agent, name, args, options) {
  await eventually(() => listed(agent), `${name} is listed`).toContain(name);
  return agent.call(name, args, options);
}

/** No name of a Rust type or of a library's error. */
export const expectPlain = (text) =>
  expect(text).not.toMatch(/::|Error\(|[a-z]+(Error|Transport|Worker|Client)\b|Some\(/);

/** What the unruly server under this key says of itself. Waits out a restart. */
export async function whoami(agent, key) {
  let result;
  await eventually(async () => (result = await agent.call(`${key}__whoami`)).isError && result.text).toBeFalsy();
  // A call by name can get through just before the list has it.
  await eventually(() => listed(agent)).toContain(`${key}__whoami`);
  return JSON.parse(result.text);
}

/** The parent of a process, while that process lives. */
export function parentOf(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
    return state === 'Z' ? undefined : Number(parent);
  } catch {
    return undefined;
  }
}

export const alive = (pids) => pids.filter((pid) => parentOf(pid) !== undefined);

/** The files of a home, outside the browser's profile or inside, that hold one of these texts. */
export function filesWith(home, texts) {
  const holds = (path) => {
    try {
      const bytes = readFileSync(path);
      return texts.some((text) => bytes.includes(text) || bytes.includes(text, 0, 'utf16le'));
    } catch {
      return false;
    }
  };
  const files = readdirSync(home.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((entry) => join(entry.parentPath, entry.name)).filter(holds);
}

/** The Servers view of a browser's panel. */
export async function serversView(browser) {
  const page = await browser.openPanel('servers');
  const card = (key) => page.getByRole('group', { name: key, exact: true });
  const click = (key, name) => card(key).getByRole('button', { name }).click();
  return {
    page,
    card,
    click,
    shows: (key, state) => expect(card(key).getByText(state, { exact: true })).toBeVisible(),
    openLog: (key) => card(key).getByText('Log', { exact: true }).click(),
  };
}

export const test = base.extend({
  /** The Servers view of the shared browser, which is left with no servers afterwards. */
  view: async ({ chrome }, use) => {
    const view = await serversView(chrome);
    await use(view);
    rmSync(configPath(chrome.home), { force: true });
    await expect(view.page.getByRole('button', { name: 'Restart' })).toHaveCount(0);
  },

  /** Starts server-everything on an HTTP transport. Gives `{port, stop}`. */
  everything: async ({}, use) => {
    const stops = [];
    await use(async (transport, port = 0) => {
      const execArgv = ['--import', fromRoot('tests/servers/listen-on-loopback.js')];
      const child = fork(EVERYTHING, [transport], {
        execArgv,
        env: { PORT: port },
        stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      });
      const exited = once(child, 'exit');
      const stop = () => (child.kill('SIGKILL'), exited);
      stops.push(stop);
      return { port: (await once(child, 'message'))[0], stop };
    });
    await Promise.all(stops.map((stop) => stop()));
  },
});
