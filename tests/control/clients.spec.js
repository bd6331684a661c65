import { Tab, expect, test } from './fixtures.js';

test("a long page comes in parts that fit the client's --max-text", async ({ chrome, site }) => {
  const body = Array.from({ length: 600 }, (_, n) => `<p><a href="/${n}">"Chapter" ${n}</a>`).join('');
  const tab = await Tab.open(chrome.home, await chrome.home.connect(['--max-text', '6000']), site.page(null, { body }));
  const result = await tab.call('page_read');
  expect([result._meta['tabmux/parts'], result.text]).toEqual([undefined, expect.stringContaining('cursor')]);
});
