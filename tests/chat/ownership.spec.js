import { Chat, counter, eventually, expect, test } from './support.js';

test('a second window watches a run and cannot repeat it, and goes on once the first has closed', async ({
  chrome,
  site,
  openTools,
  openChat,
}) => {
  const { page, count } = await openTools(site, counter, 'count');
  const first = await openChat();
  first.model.will({ calls: [{ name: count }] }, { text: 'Half', hold: true }, { text: 'Finished' });
  await first.send('Count once');
  await expect(first.question('count')).toBeVisible();
  await first.page.getByRole('link', { name: 'Tools' }).click();
  await expect(first.page.getByRole('link', { name: 'Chat' })).toHaveText('Chat1');
  await first.page.getByRole('link', { name: 'Chat' }).click();

  const second = new Chat(await chrome.openPanel('chat'), first.model);
  await expect(second.view).toContainText('running in another window');
  await expect(second.view).not.toContainText('was closed');
  for (const name of ['Continue', 'Run']) await expect(second.button(name)).toBeHidden();
  await second.send('Me too');
  await first.page.bringToFront();
  await first.answer('count', 'Run');
  await expect(first.log).toContainText('Half');
  await expect(second.log.locator('summary .badge')).toHaveText('Done');

  await first.page.close();
  await second.ends('The panel was closed before this was finished.');
  await expect(second.message).toHaveValue('Me too');
  await second.message.clear();
  await second.click('Continue');
  await second.ends('Finished');
  expect([await page.evaluate(() => window.count), first.model.requests.length]).toEqual([1, 3]);
});

test('Continue goes on in the tab of the message, wherever the panel is opened', async ({
  chrome,
  site,
  openTools,
  openChat,
}) => {
  const { page, count } = await openTools(site, counter, 'count');
  const first = await openChat();
  await first.scope.selectOption('This tab');
  first.model.will({ text: 'So far', hold: true }, { calls: [{ name: count }] }, { text: 'Finished' });
  await first.send('Count here');
  await expect(first.log).toContainText('So far');
  await first.page.close();

  const other = await chrome.open(page.url());
  const second = new Chat(await chrome.openPanel('chat'), first.model);
  await second.click('Continue');
  await second.answer('count', 'Run');
  await second.ends('Finished');
  expect(await Promise.all([page, other].map((it) => it.evaluate(() => window.count)))).toEqual([1, 0]);
});

test('a double click neither stops a run nor deletes a second conversation, and nothing typed is lost', async ({
  openChat,
}) => {
  const chat = await openChat();
  chat.model.will({ text: 'Older answer' }, { text: 'Still going', hold: true });
  await chat.send('The older one');
  await chat.ends('Older answer');
  await chat.scope.selectOption('Chosen sites');
  await chat.click('New conversation');
  await expect(chat.scope.locator(':checked')).toHaveText('All sites');
  await chat.message.fill('The newer one');
  await chat.button('Send').dblclick({ delay: 30 });
  await expect(chat.log).toContainText('Still going');
  await chat.click('Stop');

  await chat.click('Conversations');
  await chat.button('Delete The newer one').dblclick({ delay: 60 });
  await expect(chat.button('Delete The newer one')).toBeHidden();
  await expect(chat.button('Delete The older one')).toBeVisible();
  await chat.page.getByRole('button', { name: 'Undo' }).click();
  await chat.view.getByRole('button', { name: /^The newer one/ }).click();
  await expect(chat.log).toContainText('Still going');

  await chat.message.fill('Not sent yet');
  await eventually(() => chat.storesWith('Not sent yet')).toEqual(['drafts']);
  await chat.page.reload();
  await expect(chat.message).toHaveValue('Not sent yet');
  await chat.message.clear();
});
