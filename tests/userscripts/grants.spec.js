// What a script with grants can do, and what it cannot.
import { text } from 'node:stream/consumers';
import { eventually, expect, matching, offering, STRICT_CSP, test, userscript } from './support.js';

const grants = (...names) => names.map((name) => `@grant ${name}`);

/** Installs a script whose tool evaluates code in the script's scope, and gives a way to call it. */
async function openConsole({ scripts, agent, site }, header, name = 'console') {
  await scripts.add(
    userscript(name, [matching(site), ...header], offering(name, '({ value: await eval(input.code) })')),
  );
  return async (code, data) => {
    const result = await agent.run(site, name, { code: `(${code})(${JSON.stringify(data)})` });
    expect(result.isError, result.text).toBeFalsy();
    return JSON.parse(result.text).value;
  };
}

test('each script with grants has a world of its own, and only what it asked for', async ({
  chrome,
  agent,
  site,
  scripts,
}) => {
  const first = await openConsole({ scripts, agent, site }, grants('GM_setValue', 'unsafeWindow'), 'first');
  const second = await openConsole({ scripts, agent, site }, grants('GM_getValue'), 'second');
  const page = await chrome.open(site.page(() => (window.ofPage = 1)));
  await first(() => ((window.ofFirst = 1), GM.setValue('token', 'private')));
  expect(await first(() => [unsafeWindow.document.title, typeof unsafeWindow.ofPage])).toEqual([
    'Test page',
    'undefined',
  ]);
  expect(await second(() => [typeof ofFirst, typeof GM_setValue, GM_getValue('token', 'none')])).toEqual([
    'undefined',
    'undefined',
    'none',
  ]);
  expect(await page.evaluate(async () => [typeof ofFirst, await document.modelContext.getTools()])).toEqual([
    'undefined',
    [],
  ]);
});

test("a port gets a script's values only with that script's secret", async ({ chrome, agent, site, scripts }) => {
  const owner = await openConsole({ scripts, agent, site }, grants('GM_getValue', 'GM_setValue'), 'owner');
  const other = await openConsole({ scripts, agent, site }, grants('GM_getValue'), 'other');
  await chrome.open(site.page());
  await owner(() => GM.setValue('token', 'private'));
  const revision = await owner(() => /userscript:(\w+)/.exec(new Error().stack)[1]);
  const greeting = (revision) =>
    new Promise((resolve) =>
      chrome.runtime.connect({ name: `script ${revision} wrong` }).onMessage.addListener(resolve),
    );
  expect(await other(greeting, revision)).toBe('["ready"]');
});

test('a script that the browser has no world left for does not run, and says so', async ({ chrome, site, scripts }) => {
  const source = (n) => userscript(`Script ${n}`, [matching(site), '@grant GM_info'], "document.body.append('x');");
  await Promise.all(Array.from({ length: 11 }, (_, n) => scripts.add(source(n))));
  const page = await chrome.open(site.page());
  await expect((await chrome.openPanel('scripts')).getByText('at most 10 scripts with grants')).toHaveCount(1);
  await expect(page.locator('body')).toHaveText('x'.repeat(10));
});

test('GM_addStyle works at document-start under a strict CSP, and goes with its script', async ({
  chrome,
  site,
  scripts,
}) => {
  const header = [matching(site), '@run-at document-start', '@grant GM_addStyle'];
  await scripts.add(userscript('Red', header, "GM_addStyle('body { color: red }');"));
  const page = await chrome.open(site.page(null, { headers: STRICT_CSP }));
  await expect(page.locator('body')).toHaveCSS('color', 'rgb(255, 0, 0)');
  await scripts.removeAll();
  await expect(page.locator('body')).toHaveCSS('color', 'rgb(0, 0, 0)');
});

test('values last through a reload, a new version and a stopped worker, and reach other tabs', async ({
  chrome,
  agent,
  site,
  newSite,
  scripts,
}) => {
  const other = await newSite();
  const header = [
    matching(other),
    ...grants('GM_getValue', 'GM.setValue', 'GM_deleteValue', 'GM_listValues', 'GM_addValueChangeListener'),
  ];
  const run = await openConsole({ scripts, agent, site }, header);
  const [page, watching] = [await chrome.open(site.page()), await chrome.open(other.page())];
  await run(() => (GM_setValue('gone', 1), GM_deleteValue('gone'), GM.setValue('cart', { items: ['é😀'] })));
  await page.reload();
  expect(await run(() => [GM_listValues(), GM_getValue('cart')])).toEqual([['cart'], { items: ['é😀'] }]);
  expect(await run(() => GM.setValue('big', 'x'.repeat(6 << 20)).catch(String))).toContain('5 MB');

  await scripts.add(
    userscript('console', [matching(site), ...header], () => {
      document.title = GM_getValue('cart').items[0];
      GM_addValueChangeListener('count', (...change) => (document.title = JSON.stringify(change)));
      document.addEventListener('count', () => GM_setValue('count', 1));
    }),
  );
  for (const tab of [page, watching]) await expect(tab).toHaveTitle('é😀');
  await chrome.stopWorker();
  await page.evaluate(() => document.dispatchEvent(new Event('count')));
  await expect(watching).toHaveTitle('["count",null,1,true]');
  await eventually(async () => (await scripts.home.cli('script', 'list')).code).toBe(0);
});

test.describe('GM_xmlhttpRequest', () => {
  const request = (details) =>
    GM.xmlHttpRequest(details).then(
      ({ status, response, finalUrl }) => ({ status, response, finalUrl }),
      (failure) => failure.error,
    );
  const redirect = (site, path, location, status = 302) =>
    site.route(path, (_, response) => response.writeHead(status, { location }).end());
  const echo = (site) =>
    site.route('/echo', async (incoming, response) => {
      const { method, headers } = incoming;
      response.end(
        JSON.stringify({ method, key: headers['x-key'], cookie: headers.cookie, body: await text(incoming) }),
      );
    });
  let api;
  let run;

  test.beforeEach(async ({ chrome, agent, site, newSite, scripts }) => {
    api = await newSite();
    await chrome.context.addCookies([{ name: 'id', value: '1', url: api.origin }]);
    run = await openConsole({ scripts, agent, site }, [
      '@grant GM_xmlhttpRequest',
      `@connect ${new URL(api.origin).hostname}`,
    ]);
    await chrome.open(site.page(null, { headers: STRICT_CSP }));
  });

  test('reaches a @connect host in both spellings', async () => {
    const details = { url: echo(api), headers: { 'X-Key': 'k' }, responseType: 'json' };
    expect(await run(request, { ...details, method: 'post', data: 'é' })).toEqual({
      status: 200,
      finalUrl: details.url,
      response: { method: 'POST', key: 'k', cookie: 'id=1', body: 'é' },
    });
    const withCallback = (url) =>
      new Promise((done) => GM_xmlhttpRequest({ url, anonymous: true, onload: (r) => done(r.responseText) }));
    expect(await run(withCallback, details.url)).toBe('{"method":"GET","body":""}');
  });

  test('sends another host nothing', async ({ chrome, newSite }) => {
    const [outside, seen] = [await newSite(), []];
    await chrome.context.addCookies([{ name: 'id', value: '2', url: outside.origin }]);
    const url = outside.route('/private', ({ method, headers }, response) => {
      seen.push([method, headers.cookie, headers['x-key']]);
      response.end('private');
    });
    expect(await run(request, { url })).toContain('lacks `@connect');
    expect(await run(request, { url: api.origin, headers: { Cookie: 'id=3' } })).toContain('its own cookies');
    expect(await run(request, { url: redirect(api, '/post', url, 307), method: 'POST', data: 'x' })).toContain(
      'redirect',
    );
    expect(await run(request, { url: redirect(api, '/get', url) })).toContain('redirect');
    expect(seen).toEqual([]);
  });

  test('is sent once, and follows a redirect only with @connect *', async ({ chrome, agent, newSite, scripts }) => {
    const cookies = [];
    const url = api.route('/once', ({ headers }, response) => {
      cookies.push(headers.cookie);
      response.writeHead(302, { location: echo(api) }).end();
    });
    expect(await run(request, { url })).toContain('sent once');
    expect(cookies).toEqual(['id=1']);

    const site = await newSite();
    const anywhere = await openConsole({ scripts, agent, site }, ['@grant GM_xmlhttpRequest', '@connect *']);
    await chrome.open(site.page());
    expect(await anywhere(request, { url, responseType: 'json' })).toMatchObject({ response: { cookie: 'id=1' } });
    expect(cookies).toEqual(['id=1', 'id=1']);
  });

  test('stops at its timeout and at the size limit, and goes on working', async () => {
    expect(await run(request, { url: api.route('/never', () => {}), timeout: 50 })).toContain('timed out');
    expect(await run(request, { url: api.file('/huge', 'text/plain', Buffer.alloc(33 << 20)) })).toContain('32 MB');
    expect(await run(request, { url: api.file('/small', 'text/plain', 'ok') })).toMatchObject({ response: 'ok' });
  });
});
