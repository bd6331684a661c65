// What `cargo xtask bench` runs. The table goes to stdout, progress to stderr.

import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import { DevTools } from './bridges/devtools.js';
import { Floor } from './bridges/floor.js';
import { Relay } from './bridges/relay.js';
import { Tabmux } from './bridges/tabmux.js';
import control from './control/index.js';
import { page, worker } from './measures/browser.js';
import { echo, large, start } from './measures/calls.js';
import { list, register } from './measures/lists.js';
import { load } from './measures/load.js';
import { atMost, markdown } from './table.js';
import { forEach } from './timing.js';

/** A module that measures Tabmux alone, in a browser of its own. */
const alone = (path) => async (_, options) => {
  const figures = await (await import(path)).default(options);
  return figures.map(({ value, target, ...row }) => ({
    ...row,
    values: { Tabmux: value },
    targets: target !== undefined ? [atMost(target)] : [],
  }));
};

const SHARED = { start, echo, large, register, worker, page, list };
const GROUPS = {
  ...SHARED,
  find: alone('./find.js'),
  panel: alone('./panel-search.js'),
  userscript: alone('./userscript.js'),
  sdk: alone('./sdk.js'),
  proxies: alone('./proxies.js'),
  load,
  control,
  recipes: alone('./recipes.js'),
};

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: 'boolean' }, 'no-peers': { type: 'boolean' }, runs: { type: 'string', default: '1' } },
});
if (positionals.some((name) => !Object.hasOwn(GROUPS, name)) || !/^[1-9]\d*$/.test(options.runs)) {
  console.error(
    `usage: cargo xtask bench [--quick] [--no-peers] [--dev] [--runs N] [${Object.keys(GROUPS).join('] [')}]`,
  );
  process.exit(2);
}
const chosen = Object.keys(GROUPS).filter((name) => positionals.length === 0 || positionals.includes(name));
const rows = [];
const loads = [];

async function measure(names, bridges) {
  for (const name of names) {
    console.error(`${Math.round(process.uptime())} s: ${name}`);
    rows.push(...(await GROUPS[name](bridges, options)));
    loads.push(loadavg()[0]);
    await forEach(bridges, (bridge) => bridge.reset());
  }
}

/** Gives the browser's name. */
async function measureSideBySide(names) {
  const bridges = [Tabmux, Floor, ...(options['no-peers'] ? [] : [Relay, DevTools])].map((Kind) => new Kind());
  try {
    for (const bridge of bridges) await bridge.start();
    await measure(names, bridges);
    return (await bridges[0].browser.send('Browser.getVersion')).product;
  } finally {
    await forEach(bridges, (bridge) => bridge.stop());
  }
}

let browser;
for (let run = 0; run < Number(options.runs); run++) {
  browser = await measureSideBySide(chosen.filter((name) => name in SHARED));
  await measure(
    chosen.filter((name) => !(name in SHARED)),
    [],
  );
}

const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}`;
const busyness = `load average ${Math.min(...loads).toFixed(1)} to ${Math.max(...loads).toFixed(1)}`;
console.log(
  `${markdown(rows)}\n\n${machine}; ${browser}; Node ${process.versions.node}; ${busyness}; ${options.runs} run(s) in ${Math.round(process.uptime())} s.`,
);
process.exitCode = Number(rows.some(({ values }) => !Number.isFinite(values.Tabmux)));
