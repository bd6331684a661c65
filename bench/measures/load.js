// What one busy page, server or client costs another tab's calls, and in memory. Tabmux only.

import { setMaxListeners } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { BareBrowser } from '../../tests/support/bare-browser.js';
import { Home } from '../../tests/support/home.js';
import { BINARY, extensionUrl, fromRoot } from '../../tests/support/paths.js';
import { Site } from '../../tests/support/site.js';
import { oneTool } from '../../tests/support/toolbox.js';
import { startBystander } from '../bystander.js';
import { atMost } from '../table.js';
import { until } from '../timing.js';

const DELAY_LIMIT_MS = 500;

function busyPage() {
  const add = (name, execute, more) =>
    document.modelContext.registerTool({ name, description: name, execute, ...more });
  const rows = (count) => Array.from({ length: count }, () => ({ a: 1 }));
  const shaped = (properties) => ({ type: 'object', properties });
  add('text', ({ size }) => 'x'.repeat(size));
  add('rows', ({ count }) => rows(count));
  add('nests', ({ count }) => Array.from({ length: count }, () => [[0]]));
  add('table', ({ count }) => ({ rows: rows(count) }), { outputSchema: shaped({ rows: { type: 'array' } }) });
  add('take', () => 'taken', { inputSchema: shaped({ rows: {}, text: { pattern: '(a|b)*a(a|b){900}c|b$' } }) });
  add('log', ({ count }, { log }) => Array.from({ length: count }, () => log('info', 'x'.repeat(60_000))).length);
  window.addLarge = async (count) => {
    for (let index = 0; index < count; index++) await add(`t${index}`, () => '', { description: 'x'.repeat(250_000) });
    await add('last', () => '');
  };
}

const letters = (length) => Array.from({ length }, (_, index) => 'ab'[(Math.imul(index, index) % 8191) % 2]).join('');

async function inTurns(count, action) {
  let left = count;
  const caller = async () => {
    while (left-- > 0) await action();
  };
  await Promise.all(Array.from({ length: 8 }, caller));
}

/** Each is given at its usual size, and also run at ten times that. `before` is not measured. */
const LOADS = [
  { name: 'A result of 3 MB of text', run: ({ call }, times) => call('text', { size: 3e6 * times }) },
  { name: 'A result of 200,000 rows (1.6 MB)', run: ({ call }, times) => call('rows', { count: 2e5 * times }) },
  { name: 'A result of 500,000 `[[0]]` (3 MB)', run: ({ call }, times) => call('nests', { count: 5e5 * times }) },
  {
    name: '100,000 rows under an `outputSchema` (0.8 MB)',
    run: ({ call }, times) => call('table', { count: 1e5 * times }),
  },
  {
    name: 'Arguments of 200,000 rows (1.6 MB)',
    run: ({ call }, times) => call('take', { rows: Array.from({ length: 2e5 * times }, () => ({ a: 1 })) }),
  },
  { name: 'A large pattern on 6 KB', run: ({ call }, times) => call('take', { text: `${letters(6e3 * times)}b` }) },
  { name: '1,000 log messages of 60 KB', run: ({ call }, times) => call('log', { count: 1e3 * times }) },
  {
    name: 'Registering 41 tools of 250 KB',
    async run({ tab, agent, site }, times) {
      await tab.run((count) => addLarge(count), 41 * times);
      await until(async () => (await agent.call('list_tabs')).text.includes(`${site.port}__last`), 'all are listed');
    },
  },
  {
    name: "10,000 notices of a local server's progress",
    before: ({ agent }) => agent.tool({ origin: 'server:busy' }, 'report'),
    run: ({ agent }, times) => agent.call('busy__report', { count: 1e4 * times }, { onprogress() {} }),
  },
  {
    name: '1,000 calls at once',
    run: ({ call }, times) => Promise.all(Array.from({ length: 1e3 * times }, () => call('text', { size: 10 }))),
  },
  {
    name: 'Opening Calls on 140 results of 66 KB',
    before: ({ call }, times) => inTurns(140 * times, () => call('text', { size: 66_000 })),
    async run({ browser }) {
      const panel = await browser.open(extensionUrl('panel.html#calls'));
      await until(() => panel.run(() => document.querySelectorAll('a.row').length >= 40), 'Calls has its rows');
      await panel.close();
    },
  },
];

const megabytes = (id, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1]) / 1024;
const sum = (ids, field) => ids.reduce((total, id) => total + megabytes(id, field), 0);

/** In a browser of its own, since WebAssembly gives no memory back. */
async function measure(load, times) {
  const [home, site, otherSite] = [new Home(), await Site.start(), await Site.start()];
  const busy = { command: process.execPath, args: [fromRoot('tests/servers/unruly-server.js')], share: true };
  writeFileSync(join(home.dir, 'servers.json'), JSON.stringify({ mcpServers: { busy } }));
  const browser = await BareBrowser.launch(home, {});
  let bystander;
  try {
    const tab = await browser.open(site.page(busyPage));
    await browser.open(otherSite.page(oneTool, { data: 'other' }));
    const agent = await home.connect();
    bystander = await startBystander(BINARY, home.env, otherSite);
    const prefix = (await agent.tool(site, 'log')).name.replace(/log$/, '');
    const call = async (name, args) => {
      const result = await agent.call(prefix + name, args);
      if (result.isError) throw new Error(result.text.slice(-300));
    };
    const stage = { browser, tab, agent, site, call };
    await call('text', { size: 1 });
    await load.before?.(stage, times);
    await pause(500);

    const ids = [browser.extensionProcessId(), browser.hostId(), agent.mcp.transport.pid];
    // Sets each one's peak back to its present size.
    for (const id of ids) writeFileSync(`/proc/${id}/clear_refs`, '5');
    const before = sum(ids, 'VmRSS');
    const delay = await bystander.slowestDuring(() => load.run(stage, times));
    return { delay, memory: sum(ids, 'VmHWM') - before };
  } finally {
    await bystander?.stop();
    await browser.close();
    await home.remove();
    [site, otherSite].forEach((each) => each.stop());
  }
}

export async function load() {
  // The client's pipe gets a listener for each call that waits to be written.
  setMaxListeners(0);
  const rows = [];
  for (const each of LOADS) {
    for (const times of [1, 10]) {
      const { delay, memory } = await measure(each, times).catch((error) => {
        console.error(`  ${each.name}: ${error.message.slice(0, 300)}`);
        return { delay: error, memory: error };
      });
      const name = times === 1 ? each.name : `${each.name}, ten times`;
      rows.push(
        {
          measure: `${name}: slowest other call`,
          unit: 'ms',
          values: { Tabmux: delay },
          targets: [atMost(DELAY_LIMIT_MS)],
        },
        { measure: `${name}: memory added at the peak`, unit: 'MB', values: { Tabmux: memory } },
      );
    }
  }
  return rows;
}
