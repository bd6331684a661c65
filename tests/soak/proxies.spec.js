// Calls through three proxies behind a load balancer, to the SDK in real tabs, while each part fails in turn.
import { setTimeout as pause } from 'node:timers/promises';
import { Balancer } from '../sdk/balancer.js';
import { eventually, expect, openApp, reaches, test } from '../sdk/fixtures.js';
import { serveSdk } from '../sdk/package.js';
import { built } from '../support/paths.js';

const IS_LONG = 'SOAK_ROUNDS' in process.env;
const ROUNDS = Number(process.env.SOAK_ROUNDS ?? 1);
const USERS = ['ada', 'bo', 'cy', 'di'];
const RECOVERY_MS = 5000;
const DID_NOT_RUN = /did not run|None of this user's tabs/;

function offerWork(user) {
  window.runs = [];
  const execute = async ({ id, bytes, ms }) => {
    window.runs.push(id);
    await new Promise((resolve) => setTimeout(resolve, ms));
    return `${user} ${id}`.padEnd(bytes);
  };
  const inputSchema = { type: 'object', properties: { id: {}, bytes: {}, ms: {} } };
  return window.client.registerTool({ name: 'work', description: 'Works', inputSchema, execute });
}

test('every call ends, and none runs twice or for another user', async ({ plain, newSite, cluster }) => {
  test.setTimeout(ROUNDS * 90_000);
  const { nats, proxies } = cluster;
  const balancer = await Balancer.start(proxies);
  const join = async (name) => {
    const token = await proxies[0].token(name);
    const url = serveSdk(await newSite(), built('sdk'));
    const page = await openApp(plain, url, { backendWsUrl: `${balancer.wsUrl}?${name}`, token });
    await page.evaluate(offerWork, name);
    await reaches(page, 'connected');
    return { name, page, agent: await proxies[0].connect(token, balancer.mcpUrl, { connection: 'close' }) };
  };
  const users = [];
  for (const name of USERS) users.push(await join(name));

  const calls = [];
  let isOver = false;
  const callers = [...users, ...users].map(async (user) => {
    for (; !isOver; await pause(25)) {
      const call = { user, id: calls.length, started: performance.now() };
      calls.push(call);
      const input = { id: call.id, bytes: call.id % 200 === 7 ? 1_200_000 : 0, ms: call.id % 5 ? 0 : 100 };
      const ended = await user.agent
        .call('work', input)
        .catch((error) => ({ isError: true, text: `Thrown: ${error}` }));
      Object.assign(call, { isAnswered: !ended.isError, text: ended.text.trim(), ended: performance.now() });
    }
  });

  /** The time from now until each user has had three calls in a row answered. */
  async function recovery() {
    const [since, first] = [performance.now(), calls.length];
    const back = (user) => {
      const own = calls.slice(first).filter((call) => call.user === user);
      return own.find((_, index) => [0, 1, 2].every((next) => own[index + next]?.isAnswered))?.ended;
    };
    await eventually(() => users.every(back)).toBe(true);
    return Math.max(...users.map(back)) - since;
  }
  const stalling = (user) =>
    calls.filter((call) => call.user === user && !call.ended && performance.now() - call.started > 1000);
  const faults = {
    async 'drained proxy'({ proxy }) {
      const underWay = calls.filter((call) => !call.ended);
      await eventually(() => underWay.every((call) => call.ended)).toBe(true);
      const first = calls.length;
      expect(await proxy.kill('SIGTERM')).toBe(0);
      const time = await recovery();
      expect(
        calls
          .slice(first)
          .filter((call) => call.isAnswered === false)
          .map((call) => call.text),
      ).toEqual([]);
      await proxy.start();
      return time;
    },
    async 'killed proxy'({ proxy }) {
      await proxy.kill();
      return recovery().finally(() => proxy.start());
    },
    async 'restarted NATS'() {
      await nats.stop();
      await nats.start();
      return recovery();
    },
    async 'stalled worker'({ path }, user, round) {
      const resume = balancer.stall(path);
      await eventually(() => stalling(user).length).toBe(2);
      // Now and then it sleeps until its calls have ended without it.
      if (round % 10 === 9) {
        const held = stalling(user).map((call) => Object.assign(call, { mayTimeOut: true }));
        await expect.poll(() => held.every((call) => call.ended), { timeout: 60_000 }).toBe(true);
      }
      resume();
      return recovery();
    },
  };

  const slowest = {};
  try {
    await recovery();
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, [name, fault]] of Object.entries(faults).entries()) {
        const user = users[(round + index) % users.length];
        const time = await fault(balancer.pipeFor(`/?${user.name}`), user, round);
        slowest[name] = Math.round(Math.max(slowest[name] ?? 0, time));
      }
    }
  } finally {
    isOver = true;
    await Promise.all(callers);
    balancer.stop();
  }

  for (const user of users) {
    const runs = await user.page.evaluate(() => window.runs);
    const ran = new Set(runs);
    expect(runs.length - ran.size, 'ran twice').toBe(0);
    expect(
      runs.filter((id) => calls[id].user !== user),
      'ran for another user',
    ).toEqual([]);
    const isMisreported = ({ id, isAnswered, text }) =>
      isAnswered ? text !== `${user.name} ${id}` || !ran.has(id) : DID_NOT_RUN.test(text) && ran.has(id);
    expect(calls.filter((call) => call.user === user && isMisreported(call)).map(({ text }) => text)).toEqual([]);
  }
  const failures = calls.filter((call) => !call.isAnswered).map(({ text }) => text);
  expect(
    calls.filter((call) => !call.mayTimeOut && /timed out|did not answer in/.test(call.text)).map(({ text }) => text),
    'hung',
  ).toEqual([]);
  const refused = failures.filter((text) => DID_NOT_RUN.test(text)).length;
  const slowestCall = Math.round(calls.reduce((most, call) => Math.max(most, call.ended - call.started), 0));
  console.log({ calls: calls.length, refused, unknown: failures.length - refused, slowestCall, slowest });
  if (IS_LONG) expect(Math.max(...Object.values(slowest))).toBeLessThan(RECOVERY_MS);
});
