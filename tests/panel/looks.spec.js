// A tour of every view with something in it. Set PANEL_SHOTS to a folder to keep screenshots.

import { join } from 'node:path';
import axe from 'axe-core';
import { Model } from '../chat/model.js';
import { Chat, counter } from '../chat/support.js';
import { SHOP, step, Tab } from '../control/user.js';
import { Notes } from '../recipes/support.js';
import { allowUserScripts, offering, userscript } from '../userscripts/support.js';
import { expect, NOTES_SERVER, test, writeServers } from './fixtures.js';
import { ORDER, registrar, troubled } from './pages.js';

async function seriousFaults(page) {
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  return serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** Elements that reach past the right edge without being clipped on purpose. */
function overflowing() {
  const containers = [document.documentElement, ...document.querySelectorAll('nav, .scroll, .toolbar')];
  return containers.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.tagName);
}

async function inspect(page, name) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  await page.setViewportSize({ width: 320, height: 720 });
  expect.soft(await page.evaluate(overflowing), `${name} fits 320 px`).toEqual([]);
  await page.setViewportSize({ width: 360, height: 720 });
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect.soft(await seriousFaults(page), `${name}, ${colorScheme}`).toEqual([]);
    if (process.env.PANEL_SHOTS)
      await page.screenshot({ path: join(process.env.PANEL_SHOTS, `${colorScheme}-${name}.png`) });
  }
}

test('on the first run, every view passes axe in both themes and fits 320 px', async ({ launch, openPanel }) => {
  const panel = await openPanel(await launch({ installHost: false }));
  await expect(panel.view).toContainText('No tools yet');
  for (const view of ['Tools', 'Calls', 'Problems', 'Sites', 'Servers', 'Scripts', 'Chat', 'Settings']) {
    await panel.go(view);
    await inspect(panel.page, `empty-${view.toLowerCase()}`);
  }
});

test('in use, every view passes axe in both themes and fits 320 px', async ({ launch, home, newSite, openPanel }) => {
  writeServers(home, { notes: NOTES_SERVER, absent: { command: 'no-such-program' } });
  const [browser, shop, faulty, stranger] = [
    await launch(),
    await newSite(),
    await newSite(),
    await newSite({ remote: true }),
  ];
  await browser.open(faulty.page(troubled));
  await browser.open(stranger.page(registrar, { data: [{ name: `a_${'very_'.repeat(20)}long_name` }] }));
  const page = await browser.open(
    shop.page(registrar, { data: [ORDER, { name: 'track', description: 'Finds a parcel.' }] }),
  );
  const agent = await home.connect();
  const order = { size: 'large', address: { city: 'Oslo' }, tags: ['fragile'] };
  await agent.run(shop, ORDER.name, order);
  await agent.run(shop, 'track');
  await agent.run(faulty, 'explode');
  await home.cli('sites', 'allow', shop.origin);
  await page.evaluate(() => window.add({ name: 'track', description: 'Finds a parcel, and sends it elsewhere.' }));

  const panel = await openPanel(browser);
  const look = (name) => inspect(panel.page, name);
  await expect(panel.view).toContainText('process_id');
  await look('tools');
  await panel.pick(ORDER.name);
  await panel.button('Add to tags').click();
  await panel.button('Run').click();
  await look('form');
  await panel.go('Calls');
  await panel.pick(ORDER.name);
  await panel.button('Edit and replay').click();
  await panel.button('Save input…').click();
  await panel.page.keyboard.type('To Oslo\n');
  await panel.run();
  await look('result');
  await panel.go('Calls');
  await panel.pick('explode');
  await look('calls');
  await panel.go('Problems');
  await look('problems');
  await panel.go('Sites');
  await panel.pick('1 changed');
  await look('sites');

  await panel.button('Ask', panel.view.locator('.site', { hasText: '1 changed' })).click();
  await expect(panel.details).toContainText('You confirm each call');
  await panel.go('Servers');
  await look('servers');
  const opened = browser.context.waitForEvent('page');
  const call = agent.run(shop, ORDER.name, order);
  const window = await opened;
  await expect(window.getByRole('button', { name: 'Allow once' })).toBeEnabled();
  await inspect(window, 'ask-window');
  await expect(panel.button('Allow once')).toBeEnabled();
  await look('ask');
  await panel.button('Deny').click();
  await call;
});

test("the scripts' review, list and editor pass axe in both themes and fit 320 px", async ({ launch, openPanel }) => {
  const browser = await launch();
  await allowUserScripts(browser);
  const panel = await openPanel(browser, 'scripts');
  const header = [
    '@version 1.2',
    '@description Reads the orders',
    '@match https://shop.test/*',
    '@grant GM_getValue',
    '@grant GM_download',
  ];
  await panel.upload('Install or import a file', userscript('Orders', header, offering('orders')), 'orders.user.js');
  await expect(panel.button('Install')).toBeEnabled();
  await inspect(panel.page, 'scripts-review');
  await panel.button('Install').click();
  await expect(panel.button('Delete Orders')).toBeVisible();
  await inspect(panel.page, 'scripts-list');
  await panel.button('New').click();
  await expect(panel.field('Script')).toBeVisible();
  await inspect(panel.page, 'scripts-editor');
});

test('recording a recipe, its review, list and editor pass axe in both themes and fit 320 px', async ({
  chrome,
  site,
  openPanel,
}) => {
  const [panel, notes] = [await openPanel(chrome, 'recipes'), new Notes(site)];
  const page = await chrome.open(`${site.origin}/new`);
  await panel.button('Record').click();
  await expect(panel.view.getByRole('listitem')).toHaveCount(1);
  await page.getByLabel('Title').fill('The kettle leaks');
  await page.getByRole('button', { name: notes.button }).click();
  await expect(panel.view.getByRole('listitem')).toHaveCount(3);
  await panel.page.bringToFront();
  await inspect(panel.page, 'recipes-recording');
  await panel.button('Stop').click();
  await panel.field('Name').fill('tidy_note');
  await panel.field('Description').fill('Adds a note.');
  await inspect(panel.page, 'recipes-naming');
  await panel.button('Review and save').click();
  await expect(panel.button('Save')).toBeEnabled();
  await inspect(panel.page, 'recipes-review');
  await panel.button('Save').click();
  await expect(panel.button('Edit tidy_note')).toBeVisible();
  await inspect(panel.page, 'recipes-list');
  await panel.button('Edit tidy_note').click();
  await expect(panel.field('Script')).toBeVisible();
  await inspect(panel.page, 'recipes-editor');
  await chrome.home.cli('recipe', 'remove', site.origin);
});

test('the chat, page control and undo pass axe in both themes and fit 320 px', async ({
  chrome,
  agent,
  site,
  newSite,
}) => {
  await chrome.open(site.page(counter));
  const [read, count] = [await agent.tool(site, 'read'), await agent.tool(site, 'count')];
  const { handle: tab } = await Tab.open(chrome.home, agent, (await newSite()).page(null, { body: SHOP }));
  const chat = await Chat.open(chrome, new Model(await newSite(), 'Ollama'));
  const table = `| Item | Price | Order |\n|---|---|---|\n| Headlamp | 34.00 | ${'A1B2'.repeat(12)} |`;
  chat.model.will(
    { text: table, calls: [{ name: read.name }, { name: count.name }, { name: 'page_read', input: { tab } }] },
    { calls: [{ name: 'page_act', input: { tab, steps: [step('click', 'e3')] } }, { name: read.name }] },
  );
  await chat.send('Buy what is on my list');
  await chat.answer('count', 'Decline');
  await expect(chat.question('page_act')).toBeVisible();
  await inspect(chat.page, 'chat-control');
  await chat.click('Stop');
  await chat.click('scripted');
  await inspect(chat.page, 'chat-model');
  await chat.click('Back to the conversation');
  await chat.click('Conversations');
  await chat.click('Delete Buy what is on my list');
  await expect(chat.page.getByRole('button', { name: 'Undo' })).toBeVisible();
  await inspect(chat.page, 'chat-undo');
});
