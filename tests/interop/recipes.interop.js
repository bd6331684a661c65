// The recipe files under examples/, against the real applications and with control off.

import { fromRoot } from '../support/paths.js';
import { PASSWORD, USER } from './apps/app.js';
import { Django } from './apps/django.js';
import { Gitea } from './apps/gitea.js';
import { expect, step, testWith } from './fixtures.js';

/** `run` gives what a recipe returns, and `fail` its error. */
async function install({ chrome, agent, app }, file) {
  const added = await chrome.home.cli('recipe', 'add', fromRoot(`examples/recipes/${file}`), '--site', app.origin);
  expect(added.code, added.stderr).toBe(0);
  const call = (isError) => async (name, args) => {
    const result = await agent.run(app, name, args);
    expect(Boolean(result.isError), result.text).toBe(isError);
    return isError ? result.text : result.structuredContent;
  };
  return { run: call(false), fail: call(true) };
}

async function signIn({ chrome, app, visit }, path, [user, password, button]) {
  const tab = await visit(app.origin + path);
  await tab.act(step('fill', user, USER), step('fill', password, PASSWORD), step('click', button));
  await tab.act(step('close'));
  await chrome.home.cli('sites', 'control', app.origin, '--off');
}

testWith(Gitea)('Gitea: each recipe of the example', async ({ chrome, agent, app, visit }) => {
  const { run, fail } = await install({ chrome, agent, app }, 'gitea.json');
  const repository = { owner: USER, repo: 'notes' };
  const issue = { ...repository, number: 31 };
  expect(await fail('create_issue', { ...repository, title: 'Early' })).toContain('may have to sign in');
  const form = ['textbox "Username or Email Address"', 'textbox "Password"', 'button "Sign In"'];
  await signIn({ chrome, app, visit }, '/user/login', form);

  expect(await run('create_issue', { ...repository, title: 'The kettle leaks', body: 'Since Monday.' })).toEqual({
    heading: 'The kettle leaks #31',
    url: `${app.origin}${app.repository}/issues/31`,
  });
  const { issues } = await run('list_issues', repository);
  expect([issues.length, issues[0]]).toEqual([31, { number: '#31', title: 'The kettle leaks', labels: null }]);
  expect((await run('list_issues', { ...repository, query: 'zebra' })).issues).toEqual([]);
  await run('comment_on_issue', { ...issue, text: 'A new seal & "glue".' });
  expect(await run('close_issue', issue)).toMatchObject({ state: 'Closed' });
  expect((await run('get_issue', issue)).comments).toEqual([
    { author: USER, text: 'Since Monday.' },
    { author: USER, text: 'A new seal & "glue".' },
  ]);
  expect(await app.api(`/repos${app.repository}/issues/31`)).toMatchObject({ state: 'closed', comments: 1 });
  expect(await fail('get_issue', { ...issue, number: 99 })).toContain('The site answered 404');
  const { found } = await run('find_repositories', { query: 'note' });
  expect(found.data).toMatchObject([{ repository: { full_name: `${USER}/notes` } }]);
});

testWith(Django)('Django admin: each recipe of the example', async ({ chrome, agent, app, visit }) => {
  const { run, fail } = await install({ chrome, agent, app }, 'django-admin.json');
  expect(await fail('list_users')).toContain('may have to sign in');
  await signIn({ chrome, app, visit }, '/admin/', ['textbox "Username:"', 'textbox "Password:"', 'button "Log in"']);

  expect((await run('list_users')).users).toHaveLength(41);
  const changed = await run('update_user', { username: 'user07', email: 'seven@example.com', staff: true });
  expect(changed.message).toContain('changed successfully');
  expect((await run('list_users', { query: 'seven' })).users).toEqual([
    { username: 'user07', email: 'seven@example.com', staff: 'True' },
  ]);
  await run('delete_user', { username: 'user08' });
  expect(await fail('delete_user', { username: 'user08' })).toContain('Step 2 failed');
  expect(await run('create_group', { name: 'R&D' })).toMatchObject({ group: 'R&D' });
  expect(app.ask('[User.objects.count(), [group.name for group in Group.objects.all()]]')).toEqual([
    40,
    ['Editors', 'R&D'],
  ]);
});
