import { expect, step, test } from '../fixtures.js';

const ASKING = `<button onclick="say(confirm('Sure?') ? 'Deleted' : 'Kept')">Delete</button>
  <button onclick="setTimeout(() => say(confirm('Sure?') ? 'Deleted' : 'Kept'), 100)">Later</button>
  <button onclick="say('Hello ' + prompt('Name?'))">Greet</button>`;

test('the step after a click answers its dialog', async ({ show }) => {
  const tab = await show(ASKING);
  expect(await tab.act(step('click', 'button "Delete"'), step('dismiss'))).toContain('+ "Kept"');
  expect(await tab.act(step('click', 'button "Later"'), step('accept'))).toContain('+ "Deleted"');
  expect(await tab.act(step('click', 'button "Greet"'), step('accept', undefined, 'Ada'))).toContain('+ "Hello Ada"');
});

for (const button of ['Delete', 'Later']) {
  test(`a click on ${button} returns with its dialog's text, and other tabs go on`, async ({
    show,
    visit,
    newSite,
    trusted,
  }) => {
    const tab = await show(ASKING);
    const answer = await tab.act(step('click', `button "${button}"`));
    if (!trusted) return expect(answer).toMatch(/confirm "Sure\?" was dismissed. To accept.*\n\+ "Kept"/);
    expect(answer).toContain('A dialog is open: confirm "Sure?"');
    expect((await tab.call('page_read')).text).toContain('Answer it with an accept or dismiss step');
    expect(await (await visit((await newSite()).page(null, { body: 'Elsewhere' }))).read()).toContain('"Elsewhere"');
    expect(await tab.act(step('accept'))).toContain('"Deleted"');
  });
}

test('a page that asks before it is left can be stayed on, or left @debugger', async ({ show, site }) => {
  const next = site.page(null, { body: 'Next page' });
  const tab = await show(`<a href="${next}">Leave</a>`, () => (onbeforeunload = (event) => event.preventDefault()));
  expect(await tab.act(step('click', 'link "Leave"'))).toContain('A dialog is open: beforeunload');
  expect(await tab.act(step('dismiss'))).not.toContain('Next page');
  expect(await tab.act(step('goto', undefined, next), step('accept'))).toContain('"Next page"');
});

test('a new tab is named: by its handle, by its origin alone, or as blocked', async ({
  show,
  site,
  newSite,
  agent,
  trusted,
}) => {
  const [own, other] = [site.page(null, { body: 'Invoice 7' }), await newSite()];
  const tab = await show(`<a target=_blank href="${own}">Invoice</a>
    <button onclick="setTimeout(() => window.open('${other.page(null, { path: '/private' })}'), 300)">Bank</button>`);
  const [first, second] = [
    await tab.act(step('click', 'link "Invoice"')),
    await tab.act(step('click', 'button "Bank"')),
  ];
  expect(second).not.toContain('private');
  if (!trusted) {
    for (const answer of [first, second]) expect(answer).toMatch(/blocked a popup|A new tab opened/);
    return;
  }
  const [, opened] = /A new tab opened: "([^"]+)"/.exec(first);
  expect((await agent.call('page_read', { tab: opened })).text).toContain('"Invoice 7"');
  expect(second).toContain(`A new tab opened at ${other.origin}, which is not under control`);
});
