import { toolbox, TOOLBOX } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';

const activeUrl = (control) => control.run(async () => (await chrome.tabs.query({ active: true }))[0].url);

const putToSleep = {
  frozen: (tab) => tab.send('Page.setWebLifecycleState', { state: 'frozen' }),
  discarded: (_, control, url) =>
    control.run(async (wanted) => {
      const tabs = await chrome.tabs.query({});
      await chrome.tabs.discard(tabs.find((tab) => tab.url === wanted).id);
    }, url),
};

for (const [state, sleep] of Object.entries(putToSleep)) {
  test(`a ${state} tab stays listed, across workers too, and a call wakes it`, async ({ chrome, agent, site }) => {
    const url = site.page(toolbox);
    const tab = await chrome.open(url);
    await agent.tool(site, 'echo');
    const control = await chrome.openControl();
    const inFront = await activeUrl(control);
    const tabs = async () => (await agent.call('list_tabs')).text;

    await sleep(tab, control, url);
    await eventually(tabs).toContain(state);
    await eventually(() => control.run(async () => JSON.stringify(await chrome.storage.session.get()))).toContain(url);
    const host = chrome.hostId();
    await chrome.stopWorker(control);
    await control.run(() => void chrome.runtime.connect({ name: 'wake' }));
    await eventually(() => chrome.hostId() ?? host).not.toBe(host);
    await eventually(tabs).toContain(state);
    expect(await agent.names(site)).toEqual(TOOLBOX);

    expect((await agent.run(site, 'echo', { text: 'awake' })).text).toBe('awake');
    await eventually(() => activeUrl(control)).toBe(inFront);
  });
}

test('a tab that Tabmux shows to thaw it does not count as one that the user saw', async ({ chrome, agent, site }) => {
  const [older, newer] = [site.page(toolbox), site.page(toolbox)];
  const tab = await chrome.open(older);
  await chrome.open(newer);
  const listed = async () => (await agent.call('list_tabs')).structuredContent.tabs;
  await eventually(async () => (await listed()).map(({ url }) => url)).toEqual([newer, older]);
  const control = await chrome.openControl();
  const inFront = await activeUrl(control);
  await putToSleep.frozen(tab);
  await eventually(async () => (await listed())[1].state).toBe('frozen');

  const { name } = await agent.tool(site, 'where');
  expect((await agent.call('call_tool', { name, tab: (await listed())[1].tab })).text).toBe(older);
  await eventually(() => activeUrl(control)).toBe(inFront);
  expect((await (await chrome.home.connect()).call(name)).content[0].text).toBe(newer);
});

test('a pinned site stays listed with no tab, and a call reopens it in the background', async ({
  chrome,
  agent,
  site,
}) => {
  const url = site.page(toolbox, { path: '/app' });
  const tab = await chrome.open(url);
  await agent.tool(site, 'where');
  const control = await chrome.openControl();
  const inFront = await activeUrl(control);
  await control.run(
    (origin) =>
      new Promise((resolve) => {
        const port = chrome.runtime.connect({ name: 'panel' });
        const pin = JSON.stringify([{ request: { id: 1, request: { editSite: { origin, edit: { pin: true } } } } }]);
        port.onMessage.addListener((batch) => {
          if (batch.includes('"scripts"')) port.postMessage(pin);
          if (batch.includes('"answer"')) resolve(port.disconnect());
        });
      }),
    site.origin,
  );
  const isOpen = async () => (await agent.call('list_tabs')).text.includes(url);

  await tab.close();
  await eventually(isOpen).toBe(false);
  expect(await agent.names(site)).toEqual(TOOLBOX);
  expect((await agent.run(site, 'where')).text).toBe(url);
  expect(await activeUrl(control)).toBe(inFront);

  site.page(undefined, { path: '/app', body: 'Please sign in' });
  await control.run(
    async (wanted) => chrome.tabs.remove((await chrome.tabs.query({})).find((open) => open.url === wanted).id),
    url,
  );
  await eventually(isOpen).toBe(false);
  const signedOut = await agent.run(site, 'where');
  expect([signedOut.isError, signedOut.text]).toEqual([true, expect.stringContaining('sign in')]);
});
