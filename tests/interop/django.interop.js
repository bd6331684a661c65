import { PASSWORD, USER } from './apps/app.js';
import { Django } from './apps/django.js';
import { expect, step, testWith } from './fixtures.js';

const test = testWith(Django);

test('Django admin: filter, edit and bulk delete', async ({ app, visit }) => {
  const tab = await visit(`${app.origin}/admin/auth/user/`);
  await tab.act(
    step('fill', 'textbox "Username:"', USER),
    step('fill', 'textbox "Password:"', PASSWORD),
    step('click', 'button "Log in"'),
  );

  await tab.act(
    step('click', 'link "user07"'),
    step('fill', 'textbox "Email address:"', 'seven@example.com'),
    step('check', 'checkbox "Staff status"'),
    step('select', 'css=#id_groups_from', 'Editors'),
    step('click', 'button "Choose selected groups"'),
    step('click', 'button "Save"'),
  );
  const edited = `list(User.objects.filter(username='user07').values_list('email', 'is_staff', 'groups__name'))`;
  expect(app.ask(edited)).toEqual([['seven@example.com', true, 'Editors']]);

  await tab.act(step('click', 'css=[data-filter-title=active] li:last-child a'));
  expect((await tab.read({ mode: 'text' })).match(/\[user\d\d\]/g)).toHaveLength(10);
  const answer = await tab.act(
    step('check', 'checkbox "Select all objects on this page for an action"'),
    step('select', 'combobox "Action:"', 'Delete selected users'),
    step('click', 'button "Go"'),
    step('click', 'button "Yes, I’m sure"'),
  );
  expect(answer).toContain('Successfully deleted 10 users');
  expect(app.ask('[User.objects.count(), User.objects.filter(is_active=False).count()]')).toEqual([31, 0]);
});
