// Which navigations count as a call's own.
import { expect, test, withAdd } from './fixtures.js';

const WAYS = {
  'after an await': async (url) => (await fetch(url), location.assign(url)),
  'and never returns': (url) => (location.assign(url), new Promise(() => {})),
  'by a link': (url) => (Object.assign(document.createElement('a'), { href: url }).click(), 'Clicked'),
  'by form.submit()': (url) => (Object.assign(document.forms[0], { action: url }).submit(), 'Submitted'),
  'by requestSubmit()': async (url) => (
    await fetch(url),
    Object.assign(document.forms[0], { action: url }).requestSubmit(),
    'Submitted'
  ),
  'by an intercepted navigation': (url) => {
    navigation.addEventListener('navigate', (event) => event.intercept());
    location.assign(url);
  },
};

for (const [way, go] of Object.entries(WAYS)) {
  test(`a tool that navigates ${way} succeeds, and says where to`, async ({ visit, agent, site }) => {
    const url = site.page(undefined, { path: '/arrival' });
    const page = await visit(withAdd, { body: '<form></form>' });
    await page.evaluate(`add('go', () => (${go})('${url}'))`);
    const { isError = false, text } = await agent.run(site, 'go');
    expect([isError, text]).toEqual([false, expect.stringContaining(url)]);
    expect(text).not.toContain('not arrived');
  });
}

test('a prevented navigation, a download and a saved state are none', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(() =>
    add('stay', () => {
      history.replaceState({ scrolled: true }, '');
      Object.assign(document.createElement('a'), { href: 'data:,text', download: 'note.txt' }).click();
      navigation.addEventListener('navigate', (event) => event.preventDefault());
      location.assign('/elsewhere');
      return 'Stayed';
    }),
  );
  expect((await agent.run(site, 'stay')).text).toBe('Stayed');
});

const NOT_THE_CALLS = {
  'the user follows a link': (page) => page.getByRole('link').click(),
  'a script reloads the page': (page) => page.evaluate(() => location.reload()),
};

for (const [cause, leave] of Object.entries(NOT_THE_CALLS)) {
  test(`the outcome of a call is unknown when ${cause}`, async ({ visit, agent, site }) => {
    const page = await visit(withAdd, { body: `<a href="${site.page()}">Away</a>` });
    await page.evaluate(() => add('hang', () => new Promise(() => (window.started = true))));
    const hanging = agent.run(site, 'hang');
    await page.waitForFunction(() => window.started);
    await leave(page);
    expect(await hanging).toMatchObject({ isError: true, text: expect.stringContaining('unknown') });
  });
}

test('of two running calls, only the one that navigated succeeds', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(
    async (url) => {
      await add('hang', () => new Promise(() => (window.started = true)));
      await add('go', async () => (await fetch(url), location.assign(url), 'Left'));
    },
    site.page(undefined, { path: '/arrival' }),
  );
  const hanging = agent.run(site, 'hang');
  await page.waitForFunction(() => window.started);

  expect((await agent.run(site, 'go')).text).toMatch(/^Left\n.*\/arrival/s);
  expect(await hanging).toMatchObject({ isError: true, text: expect.stringContaining('unknown') });
});

test('a redirect during a call that then gives no result is no success', async ({ visit, agent, site }) => {
  const page = await visit(withAdd);
  await page.evaluate(
    (url) => add('save', () => new Promise(() => void fetch(url).then(() => location.assign(url)))),
    site.page(undefined, { path: '/sign-in' }),
  );
  expect(await agent.run(site, 'save')).toMatchObject({
    _meta: { 'tabmux/error': 'outcomeUnknown' },
    text: expect.stringContaining('/sign-in'),
  });
});
