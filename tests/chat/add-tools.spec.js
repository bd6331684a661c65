import { STRICT_CSP } from '../userscripts/support.js';
import { expect, test } from './support.js';

const script = (site) => `// ==UserScript==
// @name  Tools for port ${site.port}
// @match ${site.origin}/*
// @grant none
// ==/UserScript==
document.title = 'The script ran';
navigator.modelContext.registerTool({
  name: 'tide',
  description: 'Reads the next high tide',
  annotations: { readOnlyHint: true },
  execute: () => document.querySelector('#tide').textContent,
});`;

test('a drafted userscript runs only after review, and then a client and the chat call its tool on a strict page', async ({
  chrome,
  agent,
  scripts,
  newSite,
  openChat,
}) => {
  const site = await newSite({ remote: true });
  const page = await chrome.open(site.page(null, { body: '<p id="tide">High tide at 06:40</p>', headers: STRICT_CSP }));
  const chat = await openChat();
  chat.model.will({ text: `Here it is.\n\n\`\`\`js\n${script(site)}\n\`\`\`` });
  await chat.button('Add tools to this site').first().click();
  await chat.click('Give control of this tab');
  await chat.view.getByLabel('What should the tools do?').fill('Read the tide');
  expect(chat.model.requests).toEqual([]);
  await chat.click('Allow this site and draft the tools');
  await chat.ends('Review and install');
  expect(chat.model.requests[0].messages[1].content).toMatch(/High tide at 06:40.* css=.*#tide[^]*Read the tide$/);

  await chat.click('Review and install');
  const install = chat.page.getByRole('button', { name: 'Install', exact: true });
  await expect(install).toBeVisible();
  await expect(page).toHaveTitle('Test page');
  expect(await scripts.list()).toEqual([]);
  await install.click();
  expect((await agent.run(site, 'tide')).text).toBe('High tide at 06:40');

  await chat.page.getByRole('link', { name: 'Chat' }).click();
  await chat.scope.selectOption('This tab');
  await expect(chat.view).toContainText('1 tool');
  chat.model.will(
    () => ({ calls: [{ name: chat.model.toolNames(-1)[0] }] }),
    ([tide]) => ({ text: `It says: ${tide}` }),
  );
  await chat.send('When is high tide?');
  await chat.ends('It says: High tide at 06:40');
});

test('the outline has the page’s selectors, and nothing secret or hidden', async ({ chrome, site, openChat }) => {
  const body = `
    <form id="login" action="/in?SECRET"><input name="id"><input name="pass" type="password">
      <input type="hidden" name="csrf" value="SECRET"><input type="submit" value="Sign in"></form>
    <p hidden>SECRET</p><a href="/help?token=SECRET#SECRET">Help</a>`;
  const page = await chrome.open(`${site.page(null, { body })}?token=SECRET`);
  await page.locator('[type=password]').fill('SECRET');
  const chat = await openChat();
  chat.model.will({ text: 'No idea' });
  await chat.button('Add tools to this site').first().click();
  await chat.click('Give control of this tab');
  const outline = await chat.view.locator('.chat-outline').textContent();
  expect(outline).toMatch(
    /form css="#login"\n.*textbox "id".* css=.*\n.*textbox "pass".* filled\n.*button "Sign in".* css=/,
  );
  await chat.click('Draft the tools');
  await chat.ends('No idea');
  expect(chat.model.requests[0].messages[1].content).toContain(JSON.stringify(outline));
  expect(JSON.stringify(chat.model.requests)).not.toContain('SECRET');

  await chrome.home.cli('sites', 'block', site.origin);
  await chat.button('Add tools to this site').first().click();
  await expect(chat.view).toContainText('is blocked, so no model may see it');
  await expect(chat.view.getByRole('button', { name: /draft/i })).toHaveCount(0);
});
