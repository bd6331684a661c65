// Recipes on a real Gitea, and what a thousand stored ones cost the worker's start.

import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { USER } from '../tests/interop/apps/app.js';
import { Gitea } from '../tests/interop/apps/gitea.js';
import { addRecipes } from '../tests/recipes/support.js';
import { BareBrowser } from '../tests/support/bare-browser.js';
import { Home } from '../tests/support/home.js';
import { fromRoot } from '../tests/support/paths.js';
import { Tabmux } from './control/peers.js';
import { timeToFirstMessage } from './measures/browser.js';
import { interleave, mapValues, median, timed, until } from './timing.js';

const { tools } = JSON.parse(readFileSync(fromRoot('examples/recipes/gitea.json'), 'utf8'));
const createIssue = tools.find(({ name }) => name === 'create_issue');

async function underLoad(work) {
  const spin = () => spawn(process.execPath, ['-e', 'for (;;);'], { stdio: 'ignore' });
  const spinners = Array.from({ length: availableParallelism() }, spin);
  try {
    return await work();
  } finally {
    for (const spinner of spinners) spinner.kill();
  }
}

async function allTitles(gitea) {
  const titles = [];
  for (let page = 1, before = -1; titles.length > before; page++) {
    before = titles.length;
    titles.push(...(await gitea.api(`/repos${gitea.repository}/issues?limit=50&page=${page}`)).map((it) => it.title));
  }
  return titles;
}

async function openingIssues({ quick }) {
  const [gitea, tabmux] = [await Gitea.start(), new Tabmux()];
  try {
    await tabmux.signIn(gitea);
    await tabmux.home.cli('sites', 'control', gitea.origin, '--off');
    await addRecipes(tabmux.home, gitea, createIssue);
    const { name } = await tabmux.agent.tool(gitea, createIssue.name);
    const open = (title) => tabmux.agent.call(name, { owner: USER, repo: 'notes', title, body: 'Since Monday.' });
    const first = await open('The kettle leaks');
    if (first.isError) throw new Error(first.text);
    const times = await interleave([tabmux], 7, (_, round) => timed(() => open(`Timed ${round}`)));

    const runs = Array.from({ length: quick ? 10 : 200 }, (_, run) => `Run ${run}`);
    const errors = [];
    await underLoad(async () => {
      for (const title of runs) {
        const result = await open(title);
        if (!result.structuredContent?.heading.startsWith(`${title} #`)) errors.push(`${title}: ${result.text}`);
      }
    });
    for (const error of errors) console.error(error);
    const made = await allTitles(gitea);
    const notOnce = runs.filter((title) => made.filter((it) => it === title).length !== 1);
    return [
      {
        measure: 'Opening an issue by recipe: the whole result',
        unit: 'tokens',
        value: countTokens(JSON.stringify(first)),
        target: 150,
      },
      { measure: 'That one call', unit: 'ms', value: median(times.Tabmux) },
      {
        measure: `Failures in ${runs.length} such calls under CPU load`,
        unit: 'calls',
        value: errors.length,
        target: 0,
      },
      { measure: 'Of those, issues not opened exactly once', unit: 'issues', value: notOnce.length, target: 0 },
    ];
  } finally {
    await tabmux.stop();
    await gitea.stop();
  }
}

/** In an extension page. The chat is an agent, and its first list ends with an overview. */
function timeToWholeList() {
  const start = performance.now();
  const port = chrome.runtime.connect({ name: 'chat' });
  return new Promise((resolve) => {
    port.onMessage.addListener((piece) => {
      if (!piece.includes('"overview":{')) return;
      resolve(performance.now() - start);
      port.disconnect();
    });
  });
}

async function starting({ quick }) {
  const browsers = [];
  try {
    for (const name of ['none', 'thousand']) {
      const browser = await BareBrowser.launch(new Home());
      browsers.push({ name, browser, control: await browser.openControl() });
    }
    for (let site = 0; site < 50; site++) {
      const recipes = Array.from({ length: 20 }, (_, index) => ({ ...createIssue, name: `create_issue_${index}` }));
      await addRecipes(browsers[1].browser.home, { origin: `http://site${site}.localhost` }, ...recipes);
    }
    const added = async (script) => {
      const samples = await interleave(browsers, quick ? 3 : 15, async ({ browser, control }) => {
        await until(async () => (await browser.home.cli('recipe', 'list')).code === 0, 'the worker is idle');
        await browser.stopWorker(control);
        await until(() => !browser.hostId(), 'the worker stops');
        const time = await control.run(script);
        await until(async () => (await browser.home.cli('recipe', 'list')).code === 0, 'it has read its recipes');
        return time;
      });
      const { none, thousand } = mapValues(samples, median);
      return thousand - none;
    };
    return [
      {
        measure: '1,000 stored recipes add to the worker’s start',
        unit: 'ms',
        value: await added(timeToFirstMessage),
        target: 20,
      },
      { measure: 'They add to an agent’s first list after it', unit: 'ms', value: await added(timeToWholeList) },
    ];
  } finally {
    for (const { browser } of browsers) {
      await browser.close();
      await browser.home.remove();
    }
  }
}

export default async function measure(options) {
  return [...(await starting(options)), ...(await openingIssues(options))];
}
