import { answer, eventually, expect, question, test as base } from '../control/user.js';
import { ADD_NOTE, addRecipes, fileOf, Notes, recipesOf, tidily } from './support.js';

const test = tidily(base);

const exported = async ({ home }, site) => JSON.parse((await home.cli('recipe', 'export', site.origin)).stdout).tools;

test('a task that is recorded across pages becomes a tool, with no secret in it', async ({
  chrome,
  agent,
  site,
  panel,
}) => {
  const notes = Object.assign(new Notes(site), { titles: ['Old'] });
  const page = await chrome.open(site.origin);
  await panel.button('Record').click();
  const steps = panel.view.getByRole('listitem');
  await expect(steps).toHaveText(['go to "/"']);
  page.on('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(page.getByRole('row')).toHaveCount(1);
  await page.getByRole('link', { name: 'New note' }).click();
  await page.getByLabel('Title').click();
  await page.keyboard.type('Kettle');
  await page.getByLabel('Colour').press('ArrowDown');
  await page.getByText('Pinned').click();
  await expect(steps).toHaveCount(7);
  await chrome.stopWorker();
  await page.getByLabel('Key').fill('hunter2');
  await expect(steps).toHaveCount(8);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Kettle' }).waitFor();
  await page.goto(site.origin);
  await panel.page.bringToFront();
  await panel.button('Mark what to return').click();
  await page.bringToFront();
  await eventually(async () => {
    await page.getByRole('cell', { name: 'Kettle' }).hover();
    return page.locator('html > div').count();
  }).toBe(1);
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(steps).toHaveText([
    'go to "/"',
    'click button "Delete" in "Old"',
    'accept the dialog',
    'click link "New note"',
    'fill textbox "Title" with "Kettle"',
    'select "Blue" in combobox "Colour"',
    'check checkbox "Pinned"',
    'fill textbox "Key"',
    'press "Enter" in textbox "Key"',
    'go to "/"',
    'read css=table',
  ]);
  expect(JSON.stringify(await panel.page.evaluate(() => chrome.storage.session.get()))).not.toContain('hunter2');
  await panel.page.bringToFront();
  await panel.button('Stop').click();

  await panel.button('Leave out: click button "Delete" in "Old"').click();
  await panel.button('Leave out: accept the dialog').click();
  await panel.field('Name').fill('add note');
  await panel.field('Description').fill('Adds a note.');
  await panel.field('Input for Title').fill('text');
  await panel.field('Input for Pinned').fill('pinned');
  await panel.field('Returned as').fill('notes');
  await panel.reloadOnceKept('notes');
  await panel.button('Discard').click();
  await panel.undo();
  await panel.button('Review and save').click();
  await answer(panel, 'Save');
  await panel.button('Try add_note').click();
  await expect(panel.details).toContainText('recipe');

  const result = await agent.run(site, 'add_note', { text: 'Toaster', pinned: false, key: 'other' });
  expect(result.structuredContent, result.text).toMatchObject({ notes: [{ Title: 'Kettle' }, { Title: 'Toaster' }] });
  expect(notes.last).toEqual({ title: 'Toaster', colour: 'Blue', key: 'other' });
  expect(JSON.stringify(await exported(chrome, site))).not.toMatch(/hunter2|Kettle/);
});

test('the panel imports, shows as broken, edits, renames, exports and deletes', async ({
  chrome,
  agent,
  site,
  panel,
}) => {
  const notes = Object.assign(new Notes(site), { isSignedIn: false });
  await panel.go('Scripts');
  await panel.button('Recipes').click();
  await panel.upload('Import recipes', JSON.stringify(fileOf(site, { ...ADD_NOTE, stepz: [] })));
  await expect(panel.view).toContainText('tools[0] "add_note": there is no such field as `stepz`');
  await panel.upload('Import recipes', JSON.stringify(fileOf(site, { ...ADD_NOTE, name: 'keep_note' })));
  await answer(panel, 'Save');
  await agent.run(site, 'keep_note', { title: 'a' });
  const row = panel.view.getByRole('listitem').filter({ hasText: 'keep_note' });
  await expect(row).toContainText(/broken.*Step 2 failed.*sign in/);

  await panel.button('Edit keep_note').click();
  const edited = { ...ADD_NOTE, name: 'keep_note', description: 'Keeps it.' };
  await panel.view.getByRole('textbox').fill(JSON.stringify(fileOf(site, edited)));
  await panel.button('Review and save').click();
  await expect(question(panel).locator('ins')).toHaveText('Keeps it.');
  await answer(panel, 'Save');
  await expect(row).toContainText('Keeps it.');
  await expect(row).not.toContainText('broken');

  await addRecipes(chrome.home, site, { ...ADD_NOTE, name: 'taken' });
  for (const name of ['taken', 'file_note']) {
    panel.page.once('dialog', (dialog) => dialog.accept(name));
    await panel.button('Rename keep_note').click();
    if (name === 'taken') await expect(panel.view).toContainText('another recipe named taken');
  }
  await answer(panel, 'Save');
  await panel.button('Delete taken').click();
  await eventually(() => recipesOf(chrome.home, site)).toMatchObject([{ name: 'file_note' }]);
  const file = await panel.download(`Export the recipes of ${new URL(site.origin).host}`);
  expect([JSON.parse(file), notes.titles]).toEqual([fileOf(site, { ...edited, name: 'file_note' }), []]);
});
