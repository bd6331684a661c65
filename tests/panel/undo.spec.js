import { ADD_NOTE, addRecipes, recipesOf, tidily } from '../recipes/support.js';
import { storesWith } from '../support/stores.js';
import { toolbox } from '../support/toolbox.js';
import { eventually, expect, test as base } from './fixtures.js';
import { registrar } from './pages.js';

const test = tidily(base);

const recordOf = async ({ home }, site) =>
  JSON.parse((await home.cli('sites', '--json')).stdout).find(({ origin }) => origin === site.origin);

test('a forgotten site comes back with its rules and its control', async ({ chrome, site, agent, openPanel }) => {
  await chrome.open(site.page(toolbox));
  await agent.tool(site, 'go');
  await chrome.home.cli('sites', 'control', site.origin);
  const panel = await openPanel(chrome, `sites/${encodeURIComponent(site.origin)}`);
  await panel.field('Rule for go', 'combobox').selectOption('Block');
  await eventually(() => agent.names(site)).not.toContain('go');
  const before = await recordOf(chrome, site);
  panel.page.once('dialog', (dialog) => dialog.accept());
  await panel.button('Forget this site').click();
  await eventually(() => agent.names(site)).toContain('go');
  await panel.undo();
  await eventually(() => agent.names(site)).not.toContain('go');
  expect(await recordOf(chrome, site)).toEqual(before);
});

test('a cleared log comes back by Ctrl+Z, beside what was logged since', async ({ chrome, site, agent, openPanel }) => {
  await chrome.open(site.page(toolbox));
  await agent.run(site, 'echo', { text: 'earlier' });
  const panel = await openPanel(chrome, 'calls');
  await expect(panel.rows.first()).toContainText('earlier');
  await panel.button('Clear the log').click();
  await expect(panel.view).toContainText('No calls yet');
  await agent.run(site, 'echo', { text: 'later' });
  await expect(panel.rows).toHaveCount(1);
  await panel.page.keyboard.press('Control+z');
  await panel.search(site.origin);
  await expect(panel.rows).toHaveText([/later/, /earlier/]);
  await panel.page.reload();
  await panel.search(site.origin);
  await expect(panel.rows).toHaveText([/later/, /earlier/]);
});

test('a deleted recipe comes back, and its edits outlast a reload', async ({ chrome, site, agent, openPanel }) => {
  await agent.names(site);
  await addRecipes(chrome.home, site, ADD_NOTE);
  const before = await recipesOf(chrome.home, site);
  const panel = await openPanel(chrome, 'recipes');
  await panel.button(`Delete ${ADD_NOTE.name}`).click();
  await eventually(() => recipesOf(chrome.home, site)).toEqual([]);
  await panel.undo();
  expect(await recipesOf(chrome.home, site)).toEqual(before);

  await panel.button(`Edit ${ADD_NOTE.name}`).click();
  await panel.field('Script').fill('{ "half": ');
  await panel.reloadOnceKept('half');
  await expect(panel.field('Script')).toHaveText('{ "half": ');
  await panel.button('Back to the recipes').click();
  await panel.undo();
  await expect(panel.field('Script')).toHaveText('{ "half": ');
  await panel.button('Back to the recipes').click();
});

test('arguments outlast a reload and a reset, and a saved input its deletion', async ({ chrome, site, openPanel }) => {
  await chrome.open(site.page(toolbox));
  const panel = await openPanel(chrome);
  await panel.pick('echo');
  await panel.field('text').fill('long in the making');
  await panel.reloadOnceKept('long in the making');
  await expect(panel.field('text')).toHaveValue('long in the making');
  await panel.button('Save input…').click();
  await panel.page.keyboard.type('Usual\n');
  await panel.button('Reset the arguments').click();
  await expect(panel.field('text')).toHaveValue('');
  await panel.undo();
  await expect(panel.field('text')).toHaveValue('long in the making');

  const remove = panel.view.getByRole('button', { name: /^Delete.*Usual/ });
  await remove.click();
  await expect(remove).toBeHidden();
  await panel.undo();
  await expect(remove).toBeVisible();
});

test('an export that is imported untouched changes no tool, and an import can be undone', async ({
  chrome,
  newSite,
  agent,
  openPanel,
}) => {
  const site = await newSite({ remote: true });
  await chrome.home.cli('sites', 'allow', site.origin);
  await chrome.open(site.page(toolbox));
  await agent.tool(site, 'echo');
  const panel = await openPanel(chrome, 'settings');
  const exported = await panel.download('Export');
  expect(exported).toContain('The echo tool');
  await chrome.home.cli('sites', 'ask', site.origin);
  await panel.upload('Import…', exported);
  await expect(panel.view).toContainText('Imported the settings');
  expect((await recordOf(chrome, site)).rule).toBe('allow');
  await panel.go('Tools');
  await expect(panel.rows).toHaveCount(4);
  await expect(panel.view).not.toContainText('changed');
  await panel.undo();
  expect((await recordOf(chrome, site)).rule).toBe('ask');
});

test('a secret argument is in no draft', async ({ chrome, site, openPanel }) => {
  const text = { type: 'string' };
  const properties = { key: { ...text, writeOnly: true }, password: text, user: text };
  await chrome.open(site.page(registrar, { data: [{ name: 'enter', inputSchema: { type: 'object', properties } }] }));
  const panel = await openPanel(chrome);
  await panel.pick('enter');
  for (const name of ['key', 'password']) await panel.field(name).fill('swordfish');
  await panel.field('user').fill('the heron');
  await panel.button('JSON').click();
  await panel.reloadOnceKept('the heron');
  await expect(panel.field('user')).toHaveValue('the heron');
  expect(await storesWith(panel.page, 'swordfish')).toEqual([]);
});
