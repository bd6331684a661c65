import { textOf } from '../../tests/support/agent.js';
import { atLeastTimes, atMostTimes, floor, highestPeer, lowestPeer } from '../table.js';
import { forEach, interleave, mapValues, median, quantile, timed } from '../timing.js';
import { extensionMemory, nativeMemory } from './memory.js';

const IN_FLIGHT = 32;

const openTab = (bridge) => bridge.openTab(() => (addEcho('page_echo'), addFiller('page_filler')));

/** For each bridge, the function that calls the page's tool. */
function connectAll(bridges, tool) {
  return forEach(bridges, async (bridge) => {
    await openTab(bridge);
    await bridge.connect();
    return bridge.tool(tool);
  });
}

let echoes = 0;

/** Every answer is checked, so that a quick failure cannot pass for speed. */
async function echoOnce(call) {
  const text = `echo ${++echoes}.`;
  const said = textOf(await call({ text }));
  if (!said.includes(text)) throw new Error(said);
}

async function callsPerSecond(call, milliseconds) {
  const end = performance.now() + milliseconds;
  let count = 0;
  const caller = async () => {
    for (; performance.now() < end; count++) await echoOnce(call);
  };
  const elapsed = await timed(() => Promise.all(Array.from({ length: IN_FLIGHT }, caller)));
  return (count / elapsed) * 1000;
}

export async function start(bridges, { quick }) {
  const samples = await interleave(bridges, quick ? 1 : 5, async (bridge) => {
    await bridge.reset();
    await openTab(bridge);
    // A user's tab has been open for a while, and its browser is idle.
    await new Promise((resolve) => setTimeout(resolve, 500));
    let call;
    const elapsed = await timed(async () => {
      await bridge.connect();
      call = await bridge.tool('page_echo');
    });
    await echoOnce(call);
    return elapsed;
  });
  const values = mapValues(samples, median);
  return [
    { measure: 'Start to first usable tool list', unit: 'ms', values, targets: [atMostTimes(1 / 30, lowestPeer)] },
  ];
}

export async function echo(bridges, { quick }) {
  const calls = await connectAll(bridges, 'page_echo');
  const idle = await nativeMemory(bridges);
  await forEach(bridges, ({ name }) => callsPerSecond(calls[name], quick ? 200 : 1500));
  const times = await interleave(bridges, quick ? 2 : 20, async ({ name }) => {
    const round = [];
    while (round.length < 50) round.push(await timed(() => echoOnce(calls[name])));
    return round;
  });
  const rates = await interleave(bridges, quick ? 1 : 7, ({ name }) => callsPerSecond(calls[name], 600));

  const latency = (measure, share) => ({
    measure,
    unit: 'ms',
    values: mapValues(times, (samples) => quantile(samples, share)),
    targets: [atMostTimes(1, lowestPeer), atMostTimes(1.15, floor)],
  });
  const memory = (measure, values) => ({ measure, unit: 'MB', values, targets: [atMostTimes(0.2, lowestPeer)] });
  return [
    latency('Echo p50', 0.5),
    latency('Echo p95', 0.95),
    {
      measure: `Calls a second, ${IN_FLIGHT} in flight`,
      values: mapValues(rates, median),
      targets: [atLeastTimes(2, highestPeer), atLeastTimes(0.95, floor)],
    },
    memory('Memory outside the browser, at start', idle),
    memory('Memory outside the browser, after those calls', await nativeMemory(bridges)),
    {
      measure: 'Memory of the extension’s process, after those calls',
      unit: 'MB',
      values: await extensionMemory(bridges),
    },
  ];
}

export async function large(bridges, { quick }) {
  const calls = await connectAll(bridges, 'page_filler');
  const rows = [];
  for (const [megabytes, rounds] of [
    [1, 15],
    [8, 5],
  ]) {
    const size = megabytes * 1_000_000;
    const fetchAll = async ({ name }) => {
      const said = textOf(await calls[name]({ size }));
      if (said.length < size) throw new Error(said);
    };
    const samples = await interleave(bridges, quick ? 1 : rounds, (bridge) => timed(() => fetchAll(bridge)));
    rows.push({
      measure: `${megabytes} MB result`,
      unit: 'ms',
      values: mapValues(samples, median),
      targets: [atMostTimes(megabytes === 1 ? 1.1 : 1.2, floor)],
    });
  }
  const delivering = bridges.filter(({ name }) => Number.isFinite(rows.at(-1).values[name]));
  const values = await nativeMemory(delivering);
  return [
    ...rows,
    {
      measure: 'Memory outside the browser, after those results',
      unit: 'MB',
      values,
      targets: [atMostTimes(0.2, lowestPeer)],
    },
  ];
}
