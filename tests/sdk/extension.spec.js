import { eventually, expect, openApp, test } from './fixtures.js';

const EVENT_TOOLS = ['get_click_events', 'get_navigation_history', 'get_user_events'];

test("the SDK's tools show in the extension too", async ({ chrome, agent, app, site }) => {
  const page = await openApp(chrome, app());
  await page.evaluate(() =>
    window.client.registerTool({ name: 'double', description: 'Doubles.', execute: ({ n }) => `${n * 2}` }),
  );
  expect((await agent.run(site, 'double', { n: 21 })).text).toBe('42');
  await page.evaluate(() => window.client.unregisterTool('double'));
  await eventually(() => agent.names(site)).toEqual([]);
});

test('records a site only while the user has that turned on, through a restart of the worker', async ({
  chrome,
  agent,
  site,
}) => {
  const url = site.page(undefined, {
    path: '/shop',
    body: '<button id="early">A</button><button id="late">B</button><input id="city">',
  });
  const open = await chrome.open(url);
  await open.click('#early');
  expect(await chrome.home.cli('sites', 'allow', site.origin)).toMatchObject({ code: 0 });

  const turn = async (on) => {
    const panel = await chrome.openPanel(`sites/${encodeURIComponent(site.origin)}`);
    const toggle = panel.getByRole('checkbox', { name: 'Record my activity' });
    await expect(toggle).toBeChecked({ checked: !on });
    await toggle.click();
    await eventually(() => agent.names(site)).toEqual(on ? EVENT_TOOLS : []);
    await panel.close();
  };
  const recorded = async () => {
    const result = await agent.run(site, 'get_user_events');
    return result.structuredContent?.events.map(({ type, elementId, metadata }) =>
      [type, elementId, metadata].join(' ').trim(),
    );
  };

  await turn(true);
  await eventually(recorded).toEqual(['navigation']);
  await open.fill('#city', 'Lund');
  await open.click('#late');
  await eventually(recorded).toEqual(['click late', 'input city', 'navigation']);

  await chrome.stopWorker();
  const opened = await chrome.open(url);
  await opened.click('#early');
  await eventually(recorded).toEqual(['click early', 'navigation', 'click late', 'input city', 'navigation']);

  const panel = await chrome.openPanel(`sites/${encodeURIComponent(site.origin)}`);
  await panel.getByRole('checkbox', { name: 'Record my activity', checked: true }).click();
  await panel.getByRole('button', { name: 'Undo' }).click();
  await eventually(recorded).toEqual(expect.arrayContaining(['click early', 'click late', 'input city']));
  await panel.getByRole('link', { name: 'Problems' }).click();
  await expect(panel.getByText('No problems')).toBeVisible();
  await panel.close();

  await turn(false);
  await open.click('#late');
  await opened.close();
  await turn(true);
  await eventually(recorded).toEqual(['navigation']);
  await turn(false);
});

test('a click that leaves its page while the worker is asleep is recorded', async ({ chrome, agent, site }) => {
  const away = site.page(undefined, { path: '/away' });
  const page = await chrome.open(site.page(undefined, { path: '/shop', body: `<a id="go" href="${away}">Go</a>` }));
  await chrome.home.cli('sites', 'allow', site.origin);
  const panel = await chrome.openPanel(`sites/${encodeURIComponent(site.origin)}`);
  await panel.getByRole('checkbox', { name: 'Record my activity' }).click();
  await eventually(async () => (await agent.run(site, 'get_user_events')).structuredContent?.events).toHaveLength(1);
  await panel.close();

  await chrome.stopWorker();
  await page.evaluate(() => document.getElementById('go').click());
  await page.waitForURL(away);
  const clicks = async () => (await agent.run(site, 'get_click_events')).structuredContent?.clickEvents;
  await eventually(clicks).toMatchObject([{ elementId: 'go' }]);
});
