import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PASSWORD, USER } from './apps/app.js';
import { Gitea } from './apps/gitea.js';
import { expect, step, testWith } from './fixtures.js';

const test = testWith(Gitea);

async function signIn(app, visit) {
  const tab = await visit(`${app.origin}/user/login`);
  await tab.act(
    step('fill', 'textbox "Username or Email Address"', USER),
    step('fill', 'textbox "Password"', PASSWORD),
    step('click', 'button "Sign In"'),
  );
  return tab;
}

test('Gitea: open an issue with a label and an attachment, comment, close it, and download an archive', async ({
  app,
  visit,
  folder,
}) => {
  const tab = await signIn(app, visit);
  writeFileSync(join(folder, 'trace.txt'), 'line 7');
  await tab.act(
    step('goto', undefined, `${app.repository}/issues/new`),
    step('fill', 'textbox "Title"', 'The kettle leaks'),
    step('fill', 'textbox "Leave a comment"', 'Since Monday.'),
    step('select', '"Labels"', 'bug'),
    step('upload', { target: 'button "Drop files or click here to upload."', files: ['trace.txt'] }),
    step('click', 'button "Create Issue"'),
    step('fill', 'textbox "Leave a comment"', 'A new seal fixed it.'),
    step('click', 'button "Comment"'),
    step('click', 'button "Close Issue"'),
  );
  const issue = `/repos${app.repository}/issues/31`;
  expect(await app.api(issue)).toMatchObject({
    title: 'The kettle leaks',
    body: expect.stringContaining('Since Monday.'),
    state: 'closed',
    labels: [{ name: 'bug' }],
    assets: [{ name: 'trace.txt', size: 6 }],
  });
  expect(await app.api(`${issue}/comments`)).toMatchObject([{ body: 'A new seal fixed it.' }]);

  const answer = await tab.act(
    step('goto', undefined, app.repository),
    step('click', 'button "Code"'),
    step('click', 'link "Download ZIP"'),
  );
  expect(answer).toContain(`Saved as ${join(folder, 'notes-main.zip')}`);
  expect(readFileSync(join(folder, 'notes-main.zip'), 'latin1')).toMatch(/^PK[^]*notes\/README\.md/);
});

test('Gitea: read and edit a file in its code editor, which keeps the indentation as written', async ({
  app,
  visit,
}) => {
  const tab = await signIn(app, visit);
  const text = '# Plan\n\n  - inner (a\n- outer "b\n';
  await tab.act(
    step('goto', undefined, `${app.repository}/_edit/main/README.md`),
    step('wait', 'textbox "Editor content"'),
  );
  expect(await tab.read()).toContain('"# notes"');
  await tab.act(step('fill', 'textbox "Editor content"', text), step('click', 'button "Commit Changes"'));
  expect(atob((await app.api(`/repos${app.repository}/contents/README.md`)).content)).toBe(text);
});

test('Gitea: make a milestone, and put the issues of a search into it', async ({ app, visit }) => {
  const tab = await signIn(app, visit);
  const answer = await tab.act(
    step('goto', undefined, `${app.repository}/milestones/new`),
    step('fill', 'textbox "Title"', 'v1'),
    step('fill', 'css=[type=date]', '2031-05-04'),
    step('click', 'button "Create Milestone"'),
    step('goto', undefined, `${app.repository}/issues?q=Slow`),
    step('check', 'checkbox "Check/Uncheck all items"'),
    step('select', 'menu "Milestone"', 'v1'),
  );
  expect(await app.api(`/repos${app.repository}/milestones`), answer).toMatchObject([
    { due_on: expect.stringContaining('2031-05-04'), open_issues: 6 },
  ]);
});
