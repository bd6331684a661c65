import { offering, reviewOf, STRICT_CSP } from '../userscripts/support.js';
import { expect, test } from './support.js';

const prompt = (chat) => chat.model.requests.at(-1).input[0].content;

/** The model reads the tab that its prompt names, and proposes a script with the prompt's header. */
function willPropose(chat, code) {
  const tab = () => /in tab "(.*?)"/.exec(prompt(chat))[1];
  const header = () => /\/\/ ==UserScript==[^]*==\/UserScript==/.exec(prompt(chat))[0];
  chat.model.will(
    () => ({ calls: [{ name: 'page_read', input: { tab: tab(), mode: 'selectors' } }] }),
    () => ({ calls: [{ name: 'propose_script', input: { source: `${header()}\n${code}` } }] }),
    (results) => ({ text: `\`${results.at(-1)}\`` }),
  );
}

test('a proposed script runs only after review, and a second one adds to the first', async ({
  chrome,
  agent,
  scripts,
  newSite,
  openChat,
}) => {
  const site = await newSite({ remote: true });
  const body = '<p id="tide">High tide at 06:40</p><input type="password" value="SECRET">';
  await chrome.open(site.page(null, { body, headers: STRICT_CSP }));
  const chat = await openChat();
  willPropose(chat, offering('tide', "document.querySelector('#tide').textContent"));
  await chat.button('Add tools to this site').first().click();
  await chat.click('Give control of this tab');
  await chat.view.getByLabel('What should the tools do?').fill('Read the tide');
  expect(chat.model.requests).toEqual([]);
  const first = await reviewOf(chrome, () => chat.click('Draft the tools'));
  await expect(first.window.getByRole('checkbox', { name: site.origin })).toBeChecked();
  expect(prompt(chat)).toMatch(/page_read[^]*page_act[^]*save_tool[^]*propose_script[^]*Read the tide$/);
  expect(chat.model.toolNames(0)).toEqual(expect.arrayContaining(['page_read', 'page_act', 'propose_script']));
  expect(JSON.stringify(chat.model.requests)).toMatch(/High tide at 06:40.* css=.*#tide/);
  expect(JSON.stringify(chat.model.requests)).not.toContain('SECRET');
  expect(await scripts.list()).toEqual([]);
  await first.click('Install');
  await chat.ends((await agent.tool(site, 'tide')).name);

  willPropose(chat, offering('moon'));
  await chat.button('Add tools to this site').first().click();
  await (await reviewOf(chrome, () => chat.click('Draft the tools'))).click('Install');
  await chat.ends((await agent.tool(site, 'moon')).name);
  expect((await agent.run(site, 'tide')).text).toBe('High tide at 06:40');

  await chrome.home.cli('sites', 'block', site.origin);
  await chat.button('Add tools to this site').first().click();
  await expect(chat.view).toContainText('No model may see this page');
  await expect(chat.button('Draft the tools')).toHaveCount(0);
});
