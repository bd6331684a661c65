import { setTimeout as pause } from 'node:timers/promises';
import { atMost, atMostTimes, lowestPeer } from '../table.js';
import { forEach, interleave, mapValues, median, timed, until } from '../timing.js';

const TABS = 20;

const among = (bridges, ...names) => bridges.filter(({ name }) => names.includes(name));

/** `chrome-devtools-mcp` never announces a page's tools. */
export async function register(all, { quick }) {
  const bridges = among(all, 'Tabmux', 'floor', 'relay');
  const tabs = await forEach(bridges, async (bridge) => {
    const tab = await bridge.openTab(() => addEcho('page_echo'));
    await bridge.connect();
    await bridge.tool('page_echo');
    return tab;
  });
  const samples = await interleave(bridges, quick ? 3 : 15, async (bridge, round) => {
    // Long enough that no bridge takes this for part of a burst.
    await pause(300);
    let announced;
    bridge.onListChanged = () => (announced ??= performance.now());
    const start = performance.now();
    await tabs[bridge.name].run((name) => addEcho(name), `late_${round}`);
    const elapsed = (await until(() => announced, `${bridge.name} announces a tool`)) - start;
    await bridge.tool(`late_${round}`);
    return elapsed;
  });
  return [{ measure: 'Registration to `list_changed`', unit: 'ms', values: mapValues(samples, median) }];
}

function addTools({ tab, from, to }) {
  for (let index = from; index < to; index++) addEcho(`item_${tab}_${index}`);
}

function allListed(bridge, count) {
  const isDone = async () => (await bridge.list()).filter(({ name }) => name.includes('item_')).length === count;
  return until(isDone, `${bridge.name} lists ${count} tools`);
}

/** The floor serves one tab, and has no part here. */
export async function list(all, { quick }) {
  const bridges = among(all, 'Tabmux', 'relay', 'devtools');
  const tabs = {};
  const notifications = await forEach(bridges, async (bridge) => {
    await bridge.connect();
    await bridge.list();
    let count = 0;
    bridge.onListChanged = () => count++;
    tabs[bridge.name] = [];
    for (let tab = 0; tab < TABS; tab++)
      tabs[bridge.name].push(await bridge.openTab(addTools, { tab, from: 0, to: 50 }));
    await allListed(bridge, 1000);
    await pause(500);
    return count;
  });
  const listTimes = async (some) =>
    mapValues(await interleave(some, quick ? 3 : 21, (bridge) => timed(() => bridge.list())), median);
  const thousand = await listTimes(bridges.filter(({ name }) => Number.isFinite(notifications[name])));

  const ours = among(bridges, 'Tabmux');
  await forEach(bridges, async (bridge) => {
    if (!ours.includes(bridge)) return bridge.reset();
    for (const [tab, page] of tabs.Tabmux.entries()) await page.run(addTools, { tab, from: 50, to: 500 });
    return allListed(bridge, 10_000);
  });
  const tenfold = atMostTimes(12, ['1,000 tools', () => thousand.Tabmux]);
  return [
    { measure: 'Listing 1,000 tools', unit: 'ms', values: thousand, targets: [atMostTimes(1, lowestPeer)] },
    { measure: `Notifications while those ${TABS} tabs open`, values: notifications, targets: [atMost(40)] },
    { measure: 'Listing 10,000 tools', unit: 'ms', values: await listTimes(ours), targets: [tenfold] },
  ];
}
