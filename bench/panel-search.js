// The cost of a key in the panel's search boxes, with 1,000 tools and 10,000 logged calls.
// Run alone, it prints its figures as JSON.

import { fileURLToPath } from 'node:url';
import { expect } from '@playwright/test';
import { Panel } from '../tests/panel/fixtures.js';
import { Browser } from '../tests/support/browser.js';
import { Home } from '../tests/support/home.js';
import { Site } from '../tests/support/site.js';
import { median } from './timing.js';

const TOOLS = 1_000;
const CALLS = 10_000;
const CALLS_AT_ONCE = 100;
const TARGET_MS = 50;
/** Each is typed and then deleted key by key. The last matches nothing, so all is scanned. */
const QUERIES = ['invoice_12', 'refund order 7', 'e zzz'];

function offerTools(count) {
  const verbs = ['create', 'list', 'update', 'refund', 'search'];
  const nouns = ['invoice', 'order', 'customer', 'parcel', 'ticket', 'coupon', 'review'];
  for (let n = 0; n < count; n++) {
    const [verb, noun] = [verbs[n % verbs.length], nouns[n % nouns.length]];
    document.modelContext.registerTool({
      name: `${verb}_${noun}_${n}`,
      description: `Use this to ${verb} a ${noun} in the back office. It answers with the record as it then stands.`,
      inputSchema: { type: 'object', properties: { note: { type: 'string', description: 'Why' } } },
      execute: ({ note }) => ({ id: n, kind: noun, state: 'done', note }),
    });
  }
}

/** From the key's own timestamp until the list is redrawn and laid out. */
function recordKeys() {
  let pressed;
  window.costs = [];
  addEventListener('keydown', (event) => (pressed = event.timeStamp), true);
  addEventListener('input', () => {
    document.body.getBoundingClientRect();
    window.costs.push(performance.now() - pressed);
  });
}

async function typeQueries(panel, rounds) {
  const { keyboard } = panel.page;
  await panel.view.getByRole('searchbox').focus();
  for (const query of Array.from({ length: rounds }, () => QUERIES).flat()) {
    for (const key of [...query, ...Array.from(query, () => 'Backspace')]) {
      await keyboard.press(key);
      await panel.page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    }
  }
  return panel.page.evaluate(() => window.costs.splice(0));
}

async function fillLog(agent, site) {
  await expect.poll(async () => (await agent.tools(site)).length, { timeout: 60_000 }).toBe(TOOLS);
  const tools = await agent.tools(site);
  for (let made = 0; made < CALLS; made += CALLS_AT_ONCE) {
    const note = (n) => `Request number ${String(made + n).padStart(5, '0')} of the day`;
    const call = (_, n) => agent.call(tools[(made + n) % TOOLS].name, { note: note(n) });
    await Promise.all(Array.from({ length: CALLS_AT_ONCE }, call));
  }
}

export default async function measure({ quick } = {}) {
  const site = await Site.start();
  const browser = await Browser.launch(new Home());
  try {
    await browser.open(site.page(offerTools, { data: TOOLS }));
    await fillLog(await browser.home.connect(), site);
    const panel = await Panel.open(browser, 'calls');
    // The whole log has arrived once its first and last calls are found.
    for (const number of ['00000', `0${CALLS - 1}`]) {
      await panel.search(number);
      await expect(panel.rows.filter({ hasText: `number ${number}` })).toHaveCount(1, { timeout: 60_000 });
    }
    await panel.search('');
    await panel.page.evaluate(recordKeys);

    const figures = [];
    for (const [view, size] of [
      ['Calls', '10,000 calls'],
      ['Tools', '1,000 tools'],
    ]) {
      await panel.go(view);
      const costs = await typeQueries(panel, quick ? 1 : 3);
      for (const [name, value] of [
        ['median', median(costs)],
        ['slowest', Math.max(...costs)],
      ]) {
        figures.push({ measure: `Panel search in ${size}, ${name} key`, unit: 'ms', value, target: TARGET_MS });
      }
    }
    return figures;
  } finally {
    await browser.close();
    await browser.home.remove();
    site.stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(JSON.stringify(await measure({ quick: process.argv.includes('--quick') }), null, 2));
}
