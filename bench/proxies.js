// Proxies on one bus: their memory, a call's way across, and its traffic there.
import { readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { Nats } from '../tests/sdk/nats.js';
import { Proxy } from '../tests/sdk/proxy.js';
import { post, worker } from '../tests/sdk/scripted.js';
import { Home } from '../tests/support/home.js';
import { SECRET, crowd, megabytes, tokenFor } from './crowd.js';
import { interleave, median, timed, until } from './timing.js';

/** Linux counts a process's time in hundredths of a second. */
function cpuMs({ process: { pid } }) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

const sum = (items, read) => items.reduce((total, item) => total + read(item), 0);

async function echo(agent) {
  const { text } = await agent.call('echo', { text: 'hello' });
  if (text !== '"hello"') throw new Error(text);
}

/** What NATS takes in and sends out during `work`. */
async function traffic(nats, work) {
  const before = await nats.counters();
  await work();
  const after = await nats.counters();
  const growth = (unit) => sum([`in_${unit}`, `out_${unit}`], (name) => after[name] - before[name]);
  return { messages: growth('msgs'), bytes: growth('bytes') };
}

/** The client takes each of these proxies in turn. */
async function perCall(nats, proxies, calls) {
  const agents = await Promise.all(proxies.map((proxy) => proxy.connect(tokenFor('caller'))));
  await Promise.all(agents.map(echo));
  const { messages, bytes } = await traffic(nats, async () => {
    for (let call = 0; call < calls; call++) await echo(agents[call % agents.length]);
  });
  await Promise.all(agents.map((agent) => agent.mcp.close()));
  return { messages: messages / calls, bytes: bytes / calls };
}

/** One call as `user-N`, through another proxy than their worker's. Says whether it was answered. */
async function across(proxies, user) {
  const params = { name: 'echo', arguments: { text: 'hello' } };
  const proxy = proxies[(user + 1) % proxies.length];
  return (await (await post(proxy, tokenFor(`user-${user}`), { method: 'tools/call', params })).text()).includes(
    'hello',
  );
}

async function firstCalls(nats, proxies, count) {
  const parts = [nats, ...proxies];
  const before = parts.map(cpuMs);
  const times = [];
  const { messages } = await traffic(nats, async () => {
    for (let user = 0; user < count; user++) {
      times.push(await timed(async () => (await across(proxies, user)) || Promise.reject(new Error(`user-${user}`))));
    }
  });
  const [bus, ...own] = parts.map((part, index) => (cpuMs(part) - before[index]) / count);
  return { messages: messages / count, ms: median(times), bus, own: sum(own, Number) };
}

export default async function measure({ quick = false } = {}) {
  const [count, calls] = quick ? [300, 100] : [10_000, 1000];
  const [home, nats, all] = [new Home(), await new Nats([], { isMonitored: true }).start(), []];
  const add = async () =>
    all.push(await new Proxy(home, ['--jwt-secret', SECRET, '--max-rate', '100000', '--nats', nats.url]).start());
  let disperse;
  try {
    while (all.length < 2) await add();
    await worker(all[0], tokenFor('caller'), { echo: ({ text }) => text });
    const few = await perCall(nats, all.slice(1), calls);

    await add();
    const proxies = [...all];
    disperse = await crowd(proxies, count);
    const memory = { proxies: sum(proxies, megabytes), nats: megabytes(nats) };
    const idleCpu = sum(proxies, cpuMs);
    const idle = await traffic(nats, () => pause(quick ? 1000 : 10_000));
    const [seconds, idleMs] = [quick ? 1 : 10, sum(proxies, cpuMs) - idleCpu];

    const routes = await Promise.all(
      ['local', 'across'].map(async (name, index) => ({
        name,
        agent: await proxies[index].connect(tokenFor('caller')),
      })),
    );
    const samples = await interleave(routes, calls, ({ agent }) => timed(() => echo(agent)));
    const [local, far] = [median(samples.local), median(samples.across)];
    const first = await firstCalls(nats, proxies, calls);

    while (all.length < 8) await add();
    const many = await perCall(nats, all.slice(1), calls);

    await nats.stop();
    await nats.start();
    const sample = Array.from({ length: 30 }, (_, index) => Math.floor((index * count) / 30) + (index % 3));
    const recovery = await timed(() => Promise.all(sample.map((user) => until(() => across(proxies, user), 'a call'))));

    const workers = `${count.toLocaleString('en-US')} workers`;
    return [
      { measure: `Three proxies with ${workers}, RSS together`, unit: 'MB', value: memory.proxies },
      { measure: 'Their NATS server, RSS', unit: 'MB', value: memory.nats },
      { measure: 'Idle: their CPU time a second', unit: 'ms', value: idleMs / seconds },
      { measure: 'Idle: bus messages a second', value: idle.messages / seconds },
      { measure: 'A call within one proxy, p50', unit: 'ms', value: local },
      { measure: 'A call across two, p50', unit: 'ms', value: far },
      { measure: 'Across against within', unit: 'times', value: far / local, target: 1.5 },
      { measure: 'Bus messages a call: 2 proxies, 1 worker', value: few.messages },
      { measure: `Bus messages a call: 8 proxies, ${workers}`, value: many.messages, target: few.messages * 1.05 },
      { measure: 'Bus bytes a call: 2 proxies, 1 worker', value: few.bytes },
      { measure: `Bus bytes a call: 8 proxies, ${workers}`, value: many.bytes, target: few.bytes * 1.05 },
      { measure: "A user's first call through a proxy, p50", unit: 'ms', value: first.ms },
      { measure: 'Its bus messages', value: first.messages },
      { measure: 'Its CPU time in the proxies', unit: 'ms', value: first.own },
      { measure: 'Its CPU time in NATS', unit: 'ms', value: first.bus },
      { measure: `Service after a restart of NATS, ${workers}`, unit: 'ms', value: recovery, target: 5000 },
    ];
  } finally {
    disperse?.();
    for (const part of [...all, nats]) await part.stop();
    await home.remove();
  }
}
