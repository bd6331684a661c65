import { startSites } from '../../examples/sites/server.js';
import { expect, test } from './support.js';
test('shots', async ({ chrome, agent, openChat }) => {
  const { mail, calendar, stop } = await startSites();
  await chrome.open(mail.url); await chrome.open(calendar.url);
  const [s, c] = [await agent.tool(mail, 'search_inbox'), await agent.tool(calendar, 'create_event')];
  stop();
  const chat = await openChat(); const shots = [];
  const shot = async (colorScheme) => { await chat.page.emulateMedia({ colorScheme }); shots.push((await chat.page.screenshot()).toString('base64')); };
  await shot('light');
  chat.model.will({ text: 'Let me look.', calls: [{ name: s.name, input: { query: 'hike' } }] }, { calls: [{ name: c.name, input: { title: 'Hike', date: '2030-06-08', start: '17:00', end: '21:00' } }] },
   { text: 'Done. The **hike** is in:\n\n- 8 June, `17:00`\n- bring a [lamp](https://example.com)\n\n```js\n// ==UserScript==\n// @name A very long name for a script that is wide\n// ==/UserScript==\n```' }, { status: 401, message: 'Bad key' });
  await chat.send('Put the hike from my mail in my calendar');
  await expect(chat.question('create_event')).toBeVisible(); await shot('light');
  await chat.answer('create_event', 'Run'); await chat.ends('Done.'); await chat.send('Thanks'); await chat.ends('401');
  await chat.log.locator('summary', { hasText: 'create_event' }).click(); await chat.scope.selectOption('Chosen sites'); await shot('dark');
  await chat.click('scripted'); await chat.click('List models'); await shot('dark'); await chat.click('Back to the conversation');
  await chat.click('Add tools to this site'); await chat.view.locator('.chat-outline').waitFor(); await shot('light'); await chat.click('Back to the conversation');
  await chat.click('Conversations'); await chat.view.locator('.chat-history li').first().waitFor(); await shot('dark');
  const p = await chrome.context.newPage(); await p.setViewportSize({ width: 1100, height: 1380 });
  await p.setContent('<body style="margin:0;background:#888">' + shots.map((d) => `<img style="margin:3px" src="data:image/png;base64,${d}">`).join(''));
  await p.screenshot({ path: '/tmp/chat-shots.png' });
});
