import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/agent.js';
import { Site } from '../support/site.js';
import { CONTROLS, Steps } from './steps.js';

const TABS = 20;
const SITES = 10;
const CALLERS = 16;
const CALLS_PER_FAULT = 100;
const MEMORY_SAMPLES = 5;
/** Well short of the product's own 55 s, so that a call which only a timeout would end counts. */
const HANG_MS = 25_000;

const WEIGHTS = {
  reload: 10,
  navigate: 5,
  close: 10,
  stopWorker: 5,
  killHost: 5,
  pauseHost: 3,
  suspendHost: 1,
  deleteSockets: 3,
};

/** One call in this many moves its page, by a form or by a reload. */
const CALLS_PER_MOVE = 60;
/** And one in this many is a `page_act`. */
const CALLS_PER_ACT = 20;
const FORM = `<form toolname="send" tooldescription="Sends its token" toolautosubmit action="/sent">
  <input name="token"><button>Send</button></form>`;

/** A call has done its work once the server has its token, whether or not the page hears back. */
function workPage() {
  async function work({ token, pause = 0 }) {
    await fetch(`/work?token=${token}&pause=${pause}`, { method: 'POST' }).catch(() => {
      throw new Error('The work was not done');
    });
    return `${location.origin} ${token}`;
  }
  const tools = { work, reload: (input) => work(input).finally(() => location.reload()) };
  for (const [name, execute] of Object.entries(tools))
    document.modelContext.registerTool({ name, description: 'Answers with its token, after a pause', execute });
}

/** What an agent takes from a result: that the call `ran`, had `no effect`, or is `unknown`. */
function claimOf(result) {
  if (!result.isError) return 'ran';
  return result._meta?.['tabmux/error'] === 'outcomeUnknown' ? 'unknown' : 'no effect';
}

/** A write is refused once when the focus has moved to another tab of its site. */
const kindOf = (result) => (result.text.includes('it would go to tab') ? 'otherTab' : result._meta?.['tabmux/error']);

/** A linear congruential generator: the same seed plans the same calls and faults. */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Without mapped files, which grow as a program's code is first used. */
const residentMb = (id) =>
  Math.round(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1] / 102.4) / 10;

/** Makes `calls` calls across the tabs while faults strike, and reports what went wrong. */
export async function soak(browser, { calls, seed }) {
  const runs = new Map();
  const noteRun = (token) => runs.set(token, (runs.get(token) ?? 0) + 1);
  const sites = await Promise.all(Array.from({ length: SITES }, () => Site.start()));
  const steps = new Steps(sites, noteRun);
  for (const site of sites) {
    site.url = site.page(workPage, { body: FORM + CONTROLS });
    const take = (request) => {
      const query = new URL(request.url, site.origin).searchParams;
      noteRun(query.get('token'));
      return query;
    };
    site.route('/work', (request, response) => setTimeout(() => response.end(), take(request).get('pause')));
    site.route('/sent', (request, response) => (take(request), response.writeHead(303, { location: site.url }).end()));
  }
  const control = await browser.openControl();
  const tabs = [];
  while (tabs.length < TABS) tabs.push(await browser.open(sites[tabs.length % SITES].url));
  const agents = [await browser.home.connect(), await browser.home.connect()];
  for (const site of sites) {
    site.tools = { act: 'page_act' };
    for (const tool of ['work', 'reload', 'send']) site.tools[tool] = (await agents[0].tool(site, tool)).name;
    await browser.home.cli('sites', 'control', site.origin);
  }

  const report = {
    calls,
    seed,
    answered: 0,
    errors: {},
    stepTimeouts: [],
    faults: {},
    hung: 0,
    misrouted: 0,
    slowestMs: 0,
    recoveryMs: 0,
    memory: [],
  };
  const count = (table, key) => void (table[key] = (table[key] ?? 0) + 1);

  const claims = [];

  async function call(index, site, tool, pause) {
    const [token, agent] = [`t${index}`, agents[index % 2]];
    const { input, claimsOf } =
      tool === 'act'
        ? await steps.plan(agent, site, index)
        : { input: tool === 'send' ? { token } : { token, pause }, claimsOf: (it) => [{ token, claim: claimOf(it) }] };
    const started = performance.now();
    const result = await agent.call(site.tools[tool], input, { timeout: HANG_MS }).catch((error) => error);
    report.slowestMs = Math.max(report.slowestMs, Math.round(performance.now() - started));
    if (result instanceof Error)
      return /timed out/.test(result.message) ? report.hung++ : count(report.errors, result.message);
    claims.push(...claimsOf(result).map((claim) => ({ ...claim, tool, text: result.text.slice(0, 200) })));
    if (tool === 'act' && kindOf(result) === 'timedOut') report.stepTimeouts.push(result.text.slice(0, 200));
    else if (result.isError) count(report.errors, kindOf(result));
    else if (tool === 'send' || tool === 'act' || result.content[0].text === `${site.origin} ${token}`)
      report.answered++;
    else report.misrouted++;
  }

  let probes = 0;
  const probe = () => [sites[0].tools.work, { token: `probe${probes++}` }];
  const isServed = async () => (await Promise.all(agents.map((it) => it.call(...probe())))).every((it) => !it.isError);
  const isNewcomerServed = async () => (await browser.home.cli('tools')).stdout.includes(sites[0].tools.work);
  const isReplaced = (host) => () => (browser.hostId() ?? host) !== host;

  async function recover(...conditions) {
    const started = performance.now();
    for (const condition of conditions) await eventually(condition).toBe(true);
    report.recoveryMs = Math.max(report.recoveryMs, Math.round(performance.now() - started));
  }

  async function suspendHostDuring(wait) {
    const host = browser.hostId();
    process.kill(host, 'SIGSTOP');
    await wait().finally(() => process.kill(host, 'SIGCONT'));
    await recover(isServed);
  }

  const faults = {
    reload: (index) => tabs[index].send('Page.reload'),
    navigate: (index) => tabs[index].send('Page.navigate', { url: `${sites[index % SITES].url}?${probes++}` }),
    async close(index) {
      await tabs[index].close();
      tabs[index] = await browser.open(sites[index % SITES].url);
    },
    async stopWorker() {
      const host = browser.hostId();
      await browser.stopWorker(control);
      await recover(isReplaced(host), isServed);
    },
    killHost: () => recover(isReplaced(browser.killHost()), isServed),
    pauseHost: () => suspendHostDuring(() => sleep(300)),
    // Until the clients have given up on it.
    suspendHost: () => suspendHostDuring(isServed),
    deleteSockets() {
      rmSync(join(browser.home.dir, 'sockets'), { recursive: true });
      return recover(isNewcomerServed, isServed);
    },
  };
  const odds = Object.entries(WEIGHTS).flatMap(([fault, weight]) => Array(weight).fill(fault));

  const random = seeded(seed);
  const rounds = Math.ceil(calls / CALLS_PER_FAULT);
  for (let round = 0, made = 0; round < rounds; round++) {
    const plan = Array.from({ length: Math.min(CALLS_PER_FAULT, calls - made) }, () => [
      made++,
      sites[random(SITES)],
      ['send', 'reload'][random(2 * CALLS_PER_MOVE)] ?? (random(CALLS_PER_ACT) ? 'work' : 'act'),
      random(3) * 10,
    ]);
    // Even a short run meets each fault.
    const [fault, tab, delay] = [Object.keys(WEIGHTS)[round] ?? odds[random(odds.length)], random(TABS), random(80)];
    count(report.faults, fault);
    const caller = async () => {
      while (plan.length) await call(...plan.pop());
    };
    await Promise.all([...Array.from({ length: CALLERS }, caller), sleep(delay).then(() => faults[fault](tab))]);
    if ((rounds - 1 - round) % Math.ceil(rounds / MEMORY_SAMPLES) === 0) {
      const [mcpMb, hostMb, extensionMb] = [
        agents[0].mcp.transport.pid,
        browser.hostId(),
        browser.extensionProcessId(),
      ].map(residentMb);
      report.memory.push({ calls: made, mcpMb, hostMb, extensionMb });
    }
  }
  sites.forEach((site) => site.stop());
  const untrue = claims.filter(({ token, claim }) => claim !== 'unknown' && runs.has(token) !== (claim === 'ran'));
  const stepsDone = claims.filter(({ tool, claim }) => tool === 'act' && claim === 'ran').length;
  return { ...report, stepsDone, untrue, ranTwice: [...runs.values()].filter((times) => times > 1).length };
}
