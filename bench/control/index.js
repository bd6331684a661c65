// Page control beside its peers, on a real Gitea, and alone on pages of many nodes.

import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { Tab } from '../../tests/control/tab.js';
import { Gitea } from '../../tests/interop/apps/gitea.js';
import { Site } from '../../tests/support/site.js';
import { atMost, atMostTimes } from '../table.js';
import { forEach, interleave, mapValues, median, timed } from '../timing.js';
import { AgentBrowser, PlaywrightMcp, Tabmux } from './peers.js';

const PAGES = { 'the issue list': '/issues', 'an issue': '/issues/1', 'the new-issue form': '/issues/new' };
const agentBrowser = ['agent-browser', (values) => values['agent-browser']];

async function reading(peers, gitea, rounds) {
  const rows = [];
  for (const [name, path] of Object.entries(PAGES)) {
    const url = gitea.origin + gitea.repository + path;
    const tokens = await forEach(peers, async (peer) => (await peer.goto(url), countTokens(await peer.read())));
    const times = await interleave(peers, 3 * rounds, (peer) => timed(() => peer.read()));
    rows.push(
      { measure: `Reading ${name}`, unit: 'tokens', values: tokens, targets: [atMostTimes(0.8, agentBrowser)] },
      {
        measure: `Time to read ${name}`,
        unit: 'ms',
        values: mapValues(times, median),
        targets: [atMostTimes(1, agentBrowser)],
      },
    );
  }
  return rows;
}

async function openingAndClosing(peers, gitea, rounds) {
  const times = await interleave(peers, rounds, async (peer, round) => {
    const title = `Round ${round} of ${peer.name}`;
    await peer.goto(`${gitea.origin}${gitea.repository}/issues`);
    const time = await timed(() => peer.openAndClose(title));
    const [latest] = await gitea.api(`/repos${gitea.repository}/issues?state=all&limit=1`);
    if (latest.title !== title || latest.state !== 'closed') throw new Error(`"${title}" was not opened and closed`);
    return time;
  });
  return {
    measure: 'Opening and closing an issue',
    unit: 'ms',
    values: mapValues(times, median),
    targets: [atMostTimes(1, agentBrowser)],
  };
}

/** Each row has ten nodes, counting texts. */
const table = (nodes) =>
  `<table>${Array.from({ length: nodes / 10 }, (_, row) => `<tr><td>Order ${row}<td><a href="/${row}">Open</a><td><input><td><button>Delete</button>`).join('')}</table>`;

async function largePages(tabmux, rounds) {
  const site = await Site.start();
  const times = {};
  for (const nodes of [10_000, 100_000]) {
    const tab = await Tab.open(tabmux.home, tabmux.agent, site.page(null, { body: table(nodes) }));
    const first = await timed(() => tab.read());
    const searches = await interleave([tabmux], rounds, () => timed(() => tab.read({ find: 'Order 999' })));
    times[nodes] = { first, whole: median(searches.Tabmux) };
    await tab.act({ do: 'close' });
  }
  site.stop();
  const row = (measure, unit, Tabmux, ...targets) => ({ measure, unit, values: { Tabmux }, targets });
  return [
    row('First part of a page of 100,000 nodes', 'ms', times[100_000].first, atMost(1_000)),
    row('That part against 10,000 nodes', 'times', times[100_000].first / times[10_000].first, atMost(12)),
    row('Searching all of it', 'ms', times[100_000].whole),
    row('That search against 10,000 nodes', 'times', times[100_000].whole / times[10_000].whole, atMost(12)),
  ];
}

export default async function control(_, options) {
  const gitea = await Gitea.start();
  const peers = [Tabmux, ...(options['no-peers'] ? [] : [AgentBrowser, PlaywrightMcp])].map((Kind) => new Kind());
  const rounds = options.quick ? 3 : 7;
  try {
    await forEach(peers, (peer) => peer.signIn(gitea));
    const definitions = await forEach(peers, (peer) => peer.definitions());
    const tokens = mapValues(definitions, (tools) => tools && countTokens(JSON.stringify(tools)));
    return [
      { measure: 'All built-in definitions', unit: 'tokens', values: tokens, targets: [atMost(1_800)] },
      ...(await reading(peers, gitea, rounds)),
      await openingAndClosing(peers, gitea, rounds),
      ...(await largePages(peers[0], rounds)),
    ].map((row) => ({ ...row, columns: ['Tabmux', 'agent-browser', 'Playwright MCP'] }));
  } finally {
    await forEach(peers, (peer) => peer.stop());
    await gitea.stop();
  }
}
