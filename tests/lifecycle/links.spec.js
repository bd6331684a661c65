import { toolbox } from '../support/toolbox.js';
import { eventually, expect, expectUnknownOutcome, startHanging, test } from './fixtures.js';

const faults = {
  'the worker is stopped': (chrome, tab) => chrome.stopWorker(tab),
  'the host is killed': (chrome) => chrome.killHost(),
};

for (const [fault, cause] of Object.entries(faults)) {
  test(`when ${fault}, the call ends and the same client carries on`, async ({ chrome, agent, site }) => {
    const tab = await chrome.open(site.page(toolbox));
    const { result } = await startHanging(agent, site, tab);
    await cause(chrome, tab);
    expectUnknownOutcome(await result);
    expect((await agent.run(site, 'echo', { text: 'back' })).text).toBe('back');
    expect(await tab.run(() => seen)).toEqual(['started', 'aborted', 'back']);
  });
}

test('the same client carries on after the browser restarts', async ({ home, launchBare, site }) => {
  const url = site.page(toolbox);
  const [browser, agent] = [await launchBare(), await home.connect()];
  const { result } = await startHanging(agent, site, await browser.open(url));
  const { name } = await agent.tool(site, 'echo');
  await browser.close();
  expectUnknownOutcome(await result);

  await (await launchBare({ profile: browser.profile })).open(url);
  expect((await agent.tool(site, 'echo')).name).toBe(name);
  expect((await agent.call(name, { text: 'back' })).text).toBe('back');
});

test('two profiles are told apart, and a call to a tool of both must name its tab', async ({
  home,
  launchBare,
  site,
}) => {
  const url = site.page(toolbox);
  for (const account of ['work', 'private']) await (await launchBare()).open(`${url}?${account}`);
  const agent = await home.connect();
  const tabs = async () => JSON.parse((await agent.call('list_tabs')).text).tabs;
  await eventually(tabs).toHaveLength(2);
  const [one, other] = await tabs();
  expect(one.browser).not.toBe(other.browser);

  const { name } = await agent.tool(site, 'where');
  const unnamed = await agent.call(name);
  expect([unnamed.isError, unnamed.text]).toEqual([true, expect.stringContaining(one.tab)]);
  for (const { tab, url: shown } of [one, other]) {
    expect((await agent.call('call_tool', { name, arguments: {}, tab })).text).toBe(shown);
  }
});

test('a cancelled call aborts the signal in the page', async ({ chrome, agent, site }) => {
  const tab = await chrome.open(site.page(toolbox));
  const controller = new AbortController();
  await startHanging(agent, site, tab, { signal: controller.signal });
  controller.abort();
  await eventually(() => tab.run(() => seen)).toEqual(['started', 'aborted']);
});

test('a client that quits cancels its calls', async ({ chrome, agent, site }) => {
  const tab = await chrome.open(site.page(toolbox));
  await startHanging(agent, site, tab);
  await agent.mcp.close();
  await eventually(() => tab.run(() => seen)).toEqual(['started', 'aborted']);
});
