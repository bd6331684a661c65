// Gives the chat's tasks to a real model, and prints what it did: `node run.js [TASK…]`.
// A task that the model fails is a finding, not an error.

import { startSites } from '../../../examples/sites/server.js';
import { Browser } from '../../support/browser.js';
import { Home } from '../../support/home.js';
import { Chat, expect } from '../support.js';
import { MODEL, startLlama } from './llama.js';

const PATIENCE = { timeout: 600_000 };

/** The sites of each task, the last one in front, and where its effect would show. */
const TASKS = {
  search: { sites: ['shop'], message: 'Search the shop for a headlamp. Which is the cheapest?' },
  cart: {
    sites: ['shop'],
    message: 'Search the shop for a headlamp, then add the cheapest one to my cart.',
    effect: '#cart',
  },
  'two-sites': {
    sites: ['mail', 'calendar'],
    message: 'Search my inbox for the hike, then put it in my calendar.',
    effect: '#week',
  },
  draft: { sites: ['shop'], wish: 'Read what is in the cart.' },
};

async function perform({ sites, message, wish, effect }, { browser, agent, demo, llama }) {
  let front;
  for (const name of sites) {
    front = await browser.open(demo[name].url);
    await expect.poll(() => agent.names(demo[name])).toHaveLength(2);
  }
  const chat = await Chat.open(browser, llama, { key: '', steps: 4 });
  if (message) await chat.send(message);
  else {
    await chat.button('Add tools to this site').first().click();
    await chat.click('Give control of this tab');
    await chat.view.getByLabel('What should the tools do?').fill(wish);
    await chat.click('Draft the tools');
  }
  await chat.button('Stop').waitFor();
  for (;;) {
    await chat.button('Run').or(chat.button('Send')).waitFor(PATIENCE);
    if (await chat.button('Send').isVisible()) break;
    await chat.click('Run');
  }
  for (const call of await chat.log.locator('.chat-call > summary').all()) await call.click();
  console.log(await chat.log.innerText());
  console.log(await chat.view.getByTitle('Tokens').getAttribute('title'));
  if (effect) console.log(`${effect}: ${await front.locator(effect).textContent()}`);
  await browser.closeTabs();
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TASKS);
if (!chosen.every((name) => Object.hasOwn(TASKS, name)))
  throw new Error(`The tasks are: ${Object.keys(TASKS).join(', ')}.`);

const [llama, demo, home] = [await startLlama(), await startSites(), new Home()];
const browser = await Browser.launch(home);
try {
  const agent = await home.connect();
  for (const name of chosen) {
    console.log(`\n== ${name}, with ${MODEL}`);
    await perform(TASKS[name], { browser, agent, demo, llama });
  }
} finally {
  llama.stop();
  demo.stop();
  await browser.close();
  await home.remove();
}
