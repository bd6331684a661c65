// Record, on the real applications. Playwright stands for the user, so this runs in one project only.

import { answer, eventually, expect, test as base } from '../control/user.js';
import { PASSWORD, USER } from './apps/app.js';
import { Django } from './apps/django.js';
import { Gitea } from './apps/gitea.js';
import { withApp } from './fixtures.js';

/** Records `task`, marks an element, and gives the saved steps. */
async function teach({ chrome, panel, app }, page, task, marked) {
  await panel.button('Record').click();
  await expect(panel.view.getByRole('listitem')).toHaveCount(1);
  await task();
  await panel.button('Mark what to return').click();
  await eventually(async () => (await marked.hover(), page.locator('html > div').count())).toBe(1);
  await marked.click();
  await panel.page.bringToFront();
  await expect(panel.view.getByRole('listitem').last()).toContainText('read');
  await panel.button('Stop').click();
  await panel.field('Name').fill('taught');
  await panel.field('Description').fill('Does it again.');
  await panel.button('Review and save').click();
  await answer(panel, 'Save');
  await expect(panel.view).toContainText('Does it again.');
  return (await chrome.home.cli('recipe', 'export', app.origin)).stdout;
}

withApp(base, Gitea)('Gitea: record an issue with a label @debugger', async ({ chrome, agent, panel, app }) => {
  const page = await chrome.open(`${app.origin}/user/login`);
  await page.locator('#user_name').fill(USER);
  await page.locator('#password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Sign In' }).click();
  await page.waitForURL(`${app.origin}/`);
  await page.goto(app.origin + app.repository);
  const task = async () => {
    await page.getByRole('link', { name: /Issues\s+30/ }).click();
    await page.getByRole('link', { name: 'New Issue' }).click();
    await page.getByPlaceholder('Title').pressSequentially('First');
    await page.getByPlaceholder('Leave a comment').click();
    await page.keyboard.type('Two\nlines');
    await page.getByText('Labels', { exact: true }).click();
    await page.getByText('bug', { exact: true }).first().click();
    await page.getByRole('button', { name: 'Create Issue' }).click();
    await page.waitForURL(/issues\/31/);
  };
  const saved = await teach({ chrome, panel, app }, page, task, page.locator('#issue-title-display h1'));
  const result = await agent.run(app, 'taught', { title: 'Second', leave_a_comment: 'Other' });
  expect(result.structuredContent?.result, result.text + saved).toBe('Second #32');
  const issue = await app.api(`/repos${app.repository}/issues/32`);
  expect(issue).toMatchObject({ body: 'Other', labels: [{ name: 'bug' }] });
});

withApp(base, Django)('Django admin: record a search and an edit @debugger', async ({ chrome, agent, panel, app }) => {
  const page = await chrome.open(`${app.origin}/admin/`);
  await page.getByLabel('Username').fill(USER);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Log in' }).click();
  await page.waitForURL(`${app.origin}/admin/`);
  const task = async () => {
    await page.getByRole('link', { name: 'Users' }).click();
    await page.locator('#searchbar').fill('user07');
    await page.keyboard.press('Enter');
    await page.waitForURL(/q=user07/);
    await page.getByRole('link', { name: 'user07' }).click();
    await page.getByLabel('Email address').fill('seven@example.com');
    await page.getByText('Staff status', { exact: true }).click();
    await page.getByRole('button', { name: 'Save', exact: true }).click();
    await page.waitForURL(/q=user07$/);
  };
  const saved = await teach({ chrome, panel, app }, page, task, page.locator('td.field-email'));
  const result = await agent.run(app, 'taught', { search: 'user09', email_address: 'nine@example.com' });
  expect(result.structuredContent?.result, result.text + saved).toMatchObject([{ Username: 'user09' }]);
  const edited = `list(User.objects.filter(username='user09').values_list('email', 'is_staff'))`;
  expect(app.ask(edited)).toEqual([['nine@example.com', true]]);
});
