import { SHOP, step } from '../control/user.js';
import { expect, test } from './support.js';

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
