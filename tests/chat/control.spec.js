import { SHOP, step, Tab } from '../control/user.js';
import { eventually, expect, test } from './support.js';

const BYTES_A_TOKEN = 3;
const UNREAD_FIELDS = ['id', 'type', 'status', 'annotations', 'summary', 'encrypted_content'];
const bytesRead = (request) =>
  JSON.stringify(request, (field, value) => (UNREAD_FIELDS.includes(field) ? undefined : value)).length;

test('the chat asks for a site, reads it unasked, and acts once the user has seen the steps', async ({
  chrome,
  newSite,
  openChat,
}) => {
  const url = (await newSite({ remote: true })).page(null, { body: SHOP });
  const page = await chrome.open(url);
  const chat = await openChat();
  const tabIn = ([granted]) => /"(\w+-\d+)"/.exec(granted)[1];
  chat.model.will(
    { calls: [{ name: 'request_access', input: { url, reason: 'To buy', control: true } }] },
    (results) => ({ calls: [{ name: 'page_read', input: { tab: tabIn(results) } }] }),
    (results) => ({
      calls: [
        {
          name: 'page_act',
          input: { tab: tabIn(results), steps: [step('click', /"Buy" \[(e\d+)/.exec(results[1])[1])] },
        },
      ],
    }),
    (results) => ({ text: `Bought: ${results[2].includes('Shop!')}` }),
  );
  await chat.send('Buy it');
  await chat.page.getByRole('region', { name: 'Question' }).getByRole('button', { name: 'In this tab' }).click();
  await expect(chat.question('page_act')).toContainText('click button "Buy"');
  await expect(page.getByRole('heading')).toHaveText('Shop');
  await chat.answer('page_act', 'Run');
  await chat.ends('Bought: true');
  expect(chat.model.toolNames(0)).toEqual(['request_access']);
  expect(chat.model.toolNames(1)).toEqual(expect.arrayContaining(['page_read', 'page_act', 'page_screenshot']));
});

test('a hundred steps stay within the context, which loses old outlines and nothing else', async ({
  chrome,
  site,
  agent,
  openChat,
}) => {
  const links = Array.from({ length: 150 }, (_, index) => `<p><a href="/${index}">Article number ${index}</a>`);
  const { handle: tab } = await Tab.open(chrome.home, agent, site.page(null, { body: links.join('') }));
  const chat = await openChat({ steps: 110, context: 32_000 });
  const read = (_, index) => ({ text: `Step ${index}.`, calls: [{ name: 'page_read', input: { tab } }] });
  chat.model.will(...Array.from({ length: 100 }, read), { text: 'All read' });
  await chat.send('Keep reading');
  for (const count of [25, 50, 75, 100]) await eventually(() => chat.model.requests.length).toBeGreaterThan(count);
  await chat.ends('All read');

  const { requests, markedResults } = chat.model;
  expect(Math.max(...requests.map(bytesRead))).toBeLessThan(32_000 * BYTES_A_TOKEN);
  expect(markedResults).toHaveLength(100);
  expect(markedResults[0]).not.toContain('Article number 50');
  expect(markedResults[99]).toMatch(/^<untrusted from=.*Article number 50/s);
  expect(JSON.stringify(requests.at(-1))).toMatch(/Keep reading.*Step 0\./);
});
