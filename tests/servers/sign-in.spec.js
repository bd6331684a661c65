// OAuth, against the official SDK's authorization server.
import { statSync } from 'node:fs';
import { UNRULY, test as base, configure, eventually, expect, expectPlain, filesWith, node, run } from './fixtures.js';
import { Guarded, login, press } from './guarded.js';

const test = base.extend({
  guard: async ({}, use) => {
    const started = [];
    await use(async (transport) => started[started.push(await Guarded.start(transport)) - 1]);
    for (const guarded of started) guarded.stop();
  },
});

for (const transport of ['http', 'sse']) {
  test(`${transport}: sign in from the panel, renew, step up and sign out`, async ({ chrome, agent, view, guard }) => {
    const guarded = await guard(transport);
    const signIn = async (choice) => {
      const opened = chrome.context.waitForEvent('page');
      await view.click('tracker', 'Sign in');
      const tab = await opened;
      await tab.getByRole('link', { name: choice }).click();
      return tab.locator('body');
    };
    configure(chrome.home, { tracker: { url: guarded.url, share: true } });
    await view.shows('tracker', 'needs sign-in');
    const refused = await agent.call('tracker__read');
    expect(refused.text).toMatch(/"tracker" is down.*sign in.*tabmux login tracker/);
    expectPlain(refused.text);
    expect((await chrome.home.cli('doctor')).stdout).toMatch(/BROKEN +server +"tracker".*tabmux login tracker/);

    await expect(await signIn('Deny')).toContainText('access_denied: <b>No</b>');
    await expect(view.card('tracker')).toContainText('The sign-in failed');
    await expect(await signIn('Allow')).toContainText('signed in');
    expect((await run(agent, 'tracker__read')).text).toBe('read');
    await expect(view.card('tracker')).not.toContainText('failed');

    guarded.accessTokens.clear();
    const together = await Promise.all([1, 2, 3].map(() => agent.call('tracker__read')));
    expect([together.map(({ text }) => text), guarded.renewals]).toEqual([['read', 'read', 'read'], 1]);
    await view.click('tracker', 'Restart');
    guarded.accessTokens.clear();
    await eventually(async () => (await agent.call('tracker__read')).text).toBe('read');

    expect((await agent.call('tracker__write')).text).toMatch(/sign in again.*did not run/);
    await signIn('Allow');
    await eventually(async () => (await agent.call('tracker__write')).text).toBe('read write');

    await view.openLog('tracker');
    await expect(view.card('tracker')).toContainText('Used REDACTED');
    const [file, ...others] = filesWith(chrome.home, guarded.secrets);
    expect([file, others, statSync(file).mode & 0o777]).toEqual([
      expect.stringMatching(/servers\/sign-in-/),
      [],
      0o600,
    ]);

    await view.click('tracker', 'Sign out');
    await view.shows('tracker', 'needs sign-in');
    expect(filesWith(chrome.home, guarded.secrets)).toEqual([]);
  });
}

test('tabmux login starts a waiting server, whose tokens outlast an outage and go to no other', async ({
  chrome,
  agent,
  view,
  guard,
}) => {
  const [guarded, other] = [await guard(), await guard()];
  configure(chrome.home, { work: { url: guarded.url, share: true } });
  await view.shows('work', 'needs sign-in');

  guarded.lifetime = 0;
  const signedIn = await login(chrome.home.env, 'work', async (url) => {
    const forged = `${new URL(url).searchParams.get('redirect_uri')}?code=mine&state=guess`;
    expect((await fetch(forged)).status).toBe(400);
    await press('Allow')(url);
  });
  expect(signedIn).toEqual({ code: 0, output: expect.stringContaining('which only you can read') });
  expect((await run(agent, 'work__read')).text).toBe('read');
  expect(guarded.renewals).toBeGreaterThan(0);

  guarded.isRenewalDown = true;
  expect((await agent.call('work__read')).text).toMatch(/cannot be renewed now.*did not run/);
  [guarded.isRenewalDown, guarded.lifetime] = [false, 3600];
  expect((await agent.call('work__read')).text).toBe('read');

  other.accessTokens = guarded.accessTokens;
  configure(chrome.home, { work: { url: other.url, share: true } });
  await view.shows('work', 'needs sign-in');
  configure(chrome.home, { work: { url: guarded.url, share: true } });
  await view.shows('work', 'running');

  guarded.accessTokens.clear();
  guarded.refreshTokens.clear();
  const revoked = await agent.call('work__read');
  expect(revoked.text).toMatch(/sign in again.*did not run/);
  expect(guarded.secrets.filter((secret) => revoked.text.includes(secret))).toEqual([]);
  expect((await chrome.home.cli('logout', 'work')).stdout).toContain('Signed out');
});

test('tabmux login needs no browser, and says what stands in its way', async ({ home, site, newSite, guard }) => {
  const guarded = await guard();
  const local = (path) => `http://127.0.0.1:${site.port}${path}`;
  site.file('/open', 'application/json', '{}');
  site.route('/bare', (_, response) => response.writeHead(401).end());
  const endpoints = { authorization_endpoint: local('/authorize'), token_endpoint: local('/token') };
  const impostor = await newSite();
  impostor.route('/mcp', (_, response) => response.writeHead(401).end());
  const claim = JSON.stringify({ issuer: new URL(guarded.url).origin, ...endpoints });
  impostor.file('/.well-known/oauth-authorization-server', 'application/json', claim);
  configure(home, {
    impostor: { url: `http://127.0.0.1:${impostor.port}/mcp` },
    work: { url: guarded.url },
    program: node(UNRULY),
    keyed: { url: guarded.url, headers: { Authorization: 'Bearer mine' } },
    open: { url: local('/open') },
    bare: { url: local('/bare') },
  });
  for (const [key, why] of [
    ['wrok', 'work, program'],
    ['impostor', 'issuer mismatch'],
    ['program', 'is a program'],
    ['keyed', 'Authorization header'],
    ['open', 'asks for no sign-in'],
    ['bare', '"clientId"'],
    ['work', 'access_denied'],
  ]) {
    expect(await login(home.env, key, press('Deny'))).toEqual({ code: 1, output: expect.stringContaining(why) });
  }
  expect((await login(home.env, 'work', press('Allow'))).code).toBe(0);
});
