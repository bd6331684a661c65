// Uses a build as a person would, and keeps all that it stored as samples for later builds to open:
//
//   CHROMIUM=… node tests/stored/capture.js tests/stored/samples/VERSION
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { Chat } from '../chat/support.js';
import { Panel } from '../panel/fixtures.js';
import { openApp } from '../sdk/fixtures.js';
import { eventually } from '../support/agent.js';
import { Browser } from '../support/browser.js';
import { Home } from '../support/home.js';
import { extensionUrl } from '../support/paths.js';
import { allowUserScripts, matching, offering, Scripts, userscript } from '../userscripts/support.js';
import { dumpDatabases } from './databases.js';
import { ADMIN, APP, BANK, SERVER_ENV, SHOP, startWorld } from './world.js';

const SERVERS = `{
  "mcpServers": {
    // Switched off in the panel
    "archive": { "command": "\${NODE}", "args": ["\${NOTES}"], "share": true },
    "notes": { "command": "\${NODE}", "args": ["\${NOTES}"], "share": true }
  }
}
`;

const [folder] = process.argv.slice(2);
mkdirSync(join(folder, 'exports'), { recursive: true });
const keep = (name, text) => writeFileSync(join(folder, name), text);
const keepDatabases = async (name, page) =>
  keep(name, `${JSON.stringify(await page.evaluate(dumpDatabases), null, 1)}\n`);

const [home, world] = [new Home(), await startWorld()];
writeFileSync(join(home.dir, 'servers.json'), SERVERS);
const browser = await Browser.launch(home, { args: world.args, env: SERVER_ENV });
const agent = await home.connect([], 'sample-client');
const open = (view) => Panel.open(browser, view);

async function useSites() {
  for (const [rule, { origin }] of Object.entries({ allow: SHOP, ask: BANK, block: ADMIN })) {
    await eventually(async () => (await home.cli('sites', rule, origin)).code).toBe(0);
  }
  const page = await browser.open(SHOP.origin);
  await agent.run(SHOP, 'buy', { item: 'Tea ☕' });
  await agent.run(SHOP, 'refund');
  const panel = await open(`sites/${encodeURIComponent(SHOP.origin)}`);
  await panel.field('Rule for close_account', 'combobox').selectOption('Block');
  for (const name of ['Pin', 'Trust in the chat', 'Record my activity']) {
    await panel.view.getByRole('checkbox', { name }).click();
  }
  await agent.tool(SHOP, 'get_click_events');
  await eventually(async () => (await agent.run(SHOP, 'get_navigation_history')).text).toContain('"to"');
  await page.click('#pay');
  await eventually(async () => (await agent.run(SHOP, 'get_click_events')).text).toContain('Pay');
}

async function usePanel() {
  const panel = await open(`tools/${(await agent.tool(SHOP, 'buy')).name}`);
  await panel.field('item').fill('Coffee');
  await panel.button('Save input…').click();
  await panel.page.keyboard.type('Morning\n');
  await panel.run();

  await panel.go('Calls');
  await panel.search('-get_');
  keep('exports/calls.json', await panel.download('Export the listed calls'));
  keep('exports/replay.json', await panel.download('Save the listed calls as a test'));

  await panel.go('Servers');
  await panel.button('Switch off', panel.field('archive', 'group')).click();

  await panel.go('Settings');
  await panel.button('Dark').click();
  await panel.view.getByRole('spinbutton').fill('90');
  await panel.field('Name').or(panel.view.getByPlaceholder('Such as')).fill('Work');
  await panel.view.getByRole('checkbox', { name: 'Mirror calls' }).check();
  keep('exports/settings.json', await panel.download('Export'));
}

async function useScripts() {
  await allowUserScripts(browser);
  const scripts = new Scripts(home);
  const header = ['@version 1.2', '@grant GM_getValue', '@grant GM_setValue', `@require ${SHOP.origin}/library.js`];
  const note =
    "(input.text && (await GM.setValue('note', { text: input.text })), `${GREETING}: ${GM_getValue('note').text}`)";
  await scripts.add(userscript('Notes', [matching(SHOP), ...header], offering('note', note)));
  await scripts.add(userscript('Resting', [matching(SHOP)], offering('rest')));
  await agent.run(SHOP, 'note', { text: 'Water the fern' });
  const panel = await open('scripts');
  await panel.field('Run Resting', 'checkbox').click();
  await eventually(() => agent.names(SHOP)).not.toContain('rest');
  keep('exports/userscripts.json', await panel.download('Export all scripts'));
}

async function useChat() {
  const { name } = await agent.tool(SHOP, 'buy');
  for (const model of world.models) {
    const chat = await Chat.open(browser, model, { steps: 12 });
    model.will({ calls: [{ name, input: { item: 'Milk' } }] }, { text: `${model.provider} bought **milk**.` });
    await chat.send(`Buy milk with ${model.provider}`);
    await chat.ends('bought milk');
  }
}

async function useSdk() {
  const page = await openApp(browser, `${APP.origin}/app`);
  await page.evaluate(() => client.startTracking({ inputValues: true }));
  await page.fill('#city', 'Lund');
  await page.click('#go');
  await page.evaluate(() => client.storeEvent({ type: 'custom', path: '/cart', metadata: { total: 9.5 } }));
  await keepDatabases('sdk.json', page);
}

for (const use of [useSites, usePanel, useScripts, useChat, useSdk]) await use();

// Showing the log writes what is still in memory.
await expect((await open('calls')).rows.first()).toContainText('buy');
await keepDatabases('extension.json', await browser.open(extensionUrl('manifest.json')));
await home.cli('serve', '--print-token');
await home.cli('proxy', 'token', 'ada');
for (const file of ['servers.json', 'servers/switches.json', 'servers/last-good.json', 'token', 'proxy-secret']) {
  cpSync(join(home.dir, file), join(folder, 'config', file));
}
await browser.close();
await home.remove();
world.stop();
