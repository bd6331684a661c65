import axe from 'axe-core';
import { storesWith } from '../support/stores.js';
import { KEY } from './model.js';
import { Chat, counter, eventually, expect, test } from './support.js';

test('Markdown is rendered, but loads nothing and runs nothing', async ({ site, openChat }) => {
  let loads = 0;
  const url = site.route('/pixel', (_, response) => response.end(String(++loads)));
  const chat = await openChat();
  const lines = [
    '- **bold** and `code`',
    `| a | b |\n|---|---|\n| cell | ${'wide'.repeat(30)} |`,
    `![pixel](${url}) <img src="${url}"> [script](javascript:alert(1)) [settings](#settings)`,
    `${'>'.repeat(5000)} deep`,
    'The end',
  ];
  chat.model.will({ text: lines.join('\n\n') });
  await chat.send('<b>Hello</b>');
  await chat.ends('The end');
  await expect(chat.log.locator('li strong')).toHaveText('bold');
  await expect(chat.log.getByRole('cell').first()).toHaveText('cell');
  expect(await chat.log.locator('.chat-table').evaluate((box) => box.scrollWidth > box.clientWidth)).toBe(true);
  await expect(chat.log).toContainText(`<img src="${url}"> script settings`);
  await expect(chat.log.getByRole('link')).toHaveText(['Image: pixel']);
  await expect(chat.log.locator('img, b')).toHaveCount(0);
  expect(loads).toBe(0);
});

test('conversations are stored, reopened and deleted, and the key is in its own store alone', async ({ openChat }) => {
  const chat = await openChat();
  chat.model.will({ text: 'Grey herons' }, { text: 'Otters', hold: true }, { status: 401, message: `Revoked: ${KEY}` });
  await chat.send('About birds');
  await chat.ends('Grey herons');
  await chat.click('New conversation');
  await chat.send('About mammals');
  await expect(chat.log).toContainText('Otters');
  await eventually(() => storesWith(chat.page, 'About mammals')).toHaveLength(2);
  await chat.page.reload();
  await chat.ends('The panel was closed before this was finished.');

  await chat.click('Conversations');
  await chat.click('Delete About mammals');
  await chat.view.getByRole('button', { name: /^About birds/ }).click();
  await chat.ends('Grey herons');
  await chat.send('More');
  await chat.ends('Revoked: [key]');
  expect(chat.model.requests.at(-1).input.flatMap(({ content }) => content?.[0].text ?? content ?? [])).toEqual([
    'About birds',
    'Grey herons',
    'More',
  ]);
  expect(await storesWith(chat.page, 'About mammals')).toEqual([]);
  expect(await storesWith(chat.page, KEY)).toEqual(['chat-keys']);
});

test('two panels take turns in one conversation', async ({ chrome, openChat }) => {
  const first = await openChat();
  first.model.will({ text: 'Shared start' }, { text: 'Left branch' }, { text: 'Right branch' });
  await first.send('Two windows');
  await eventually(() => storesWith(first.page, 'Shared start')).toHaveLength(1);
  const second = new Chat(await chrome.openPanel('chat'), first.model);
  await second.ends('Shared start');
  for (const [chat, text] of [
    [first, 'Left branch'],
    [second, 'Right branch'],
  ]) {
    await chat.page.bringToFront();
    await expect(chat.button('Send')).toBeEnabled();
    await chat.send('Go on');
    await eventually(() => storesWith(chat.page, text)).toHaveLength(1);
  }
  for (const chat of [first, second]) await expect(chat.log).toContainText(/Left branch.*Right branch/);
});

test('the settings offer presets, list the models and refuse a bad address', async ({ openChat }) => {
  const chat = await openChat();
  await chat.click('scripted');
  const field = (name) => chat.view.getByLabel(name, { exact: true });
  await chat.view.getByRole('combobox', { name: 'Provider' }).selectOption('llama.cpp');
  await expect(field('Base URL')).toHaveValue('http://localhost:8080/v1');
  await expect(field('API key')).toHaveValue('');
  await field('Base URL').fill('localhost/v1');
  await chat.click('List models');
  await expect(chat.view).toContainText('must start with http');
  await field('Base URL').fill(` ${chat.model.url}/chat/completions`);
  await chat.click('List models');
  await expect(field('Model')).toHaveValue('scripted');
});

test('it works by keyboard, fits 360 px and passes axe in both themes', async ({ site, openTools, openChat }) => {
  const { count, read } = await openTools(site, counter, 'count', 'read');
  const chat = await openChat();
  const { page } = chat;
  await page.evaluate(axe.source);
  const audit = async () => {
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      const { violations } = await page.evaluate(() => window.axe.run('.view-chat', { resultTypes: ['violations'] }));
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  };
  const text = `A [link](${site.origin}) and code:\n\n\`\`\`\n${'wide '.repeat(40)}\n\`\`\``;
  chat.model.will({ text, calls: [{ name: read }, { name: count }] }, { text: 'Finished' });
  await chat.message.focus();
  await page.keyboard.type('Count');
  await page.keyboard.press('Enter');
  await expect(chat.question('count')).toBeVisible();
  await audit();
  for (const key of ['Shift+Tab', 'Shift+Tab', 'Shift+Tab', 'Enter']) await page.keyboard.press(key);
  await chat.ends('Finished');
  expect(chat.model.results).toEqual(['At 0', 'Counted 1']);
  await expect(chat.message).toBeFocused();

  await chat.click('scripted');
  await expect(chat.button('Back to the conversation')).toBeFocused();
  await audit();
});

test('saving the model in one panel keeps the key that another has saved', async ({ openChat }) => {
  const first = await openChat();
  await openChat({ provider: 'Anthropic', key: 'the-second-key' });
  await first.click('scripted');
  await first.click('Save');
  await expect(first.message).toBeVisible();
  await first.click('scripted');
  await first.view.getByRole('combobox', { name: 'Provider' }).selectOption('Anthropic');
  await expect(first.view.getByLabel('API key', { exact: true })).toHaveValue('the-second-key');
});
