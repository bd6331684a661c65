import { eventually, expect, launchWindowed, step, Tab, test } from './fixtures.js';

const PAY = step('click', 'button "Pay"');
const NEVER = step('wait', undefined, 'Never');

/** A page whose button the server counts. */
function till(site) {
  const counts = { paid: 0 };
  site.route('/paid', (_, response) => response.end(String(++counts.paid)));
  return Object.assign(counts, { url: site.page(null, { body: '<button onclick="fetch(`/paid`)">Pay</button>' }) });
}

const tabAt = (control, url, script) =>
  control.run(`async (url) => (${script})((await chrome.tabs.query({})).find((it) => it.url === url))`, url);
const inFront = (control) => control.run(async () => (await chrome.tabs.query({ active: true })).map((tab) => tab.id));

test('a hidden tab is read, worked and pictured, and neither it nor its popup takes the focus', async ({
  chrome,
  show,
  site,
}) => {
  const control = await chrome.openControl();
  const before = await inFront(control);
  const tab = await show(`<a target=_blank href="${site.page()}">More</a><input>`, () => say(document.visibilityState));
  expect(await tab.read()).toContain('"hidden"');
  await tab.act(step('fill', 'css=input', 'text'));
  expect((await tab.call('page_screenshot')).content[1].type).toBe('image');
  expect(await inFront(control)).toEqual(before);
  expect(await tab.act(step('click', 'link "More"'))).toContain('A new tab opened');
  await eventually(() => inFront(control)).toEqual(before);
});

test('a page gets no script of page control until it is read, and no debugger until it is worked', async ({
  chrome,
  site,
  visit,
}) => {
  const shop = till(site);
  const tab = await visit(shop.url);
  const control = await chrome.openControl();
  const state = () =>
    tabAt(control, shop.url, async ({ id: tabId }) => {
      const [{ result }] = await chrome.scripting.executeScript({
        target: { tabId },
        func: () => 'tabmuxControlIsLive' in globalThis,
      });
      return [result, (await chrome.debugger.getTargets()).find((it) => it.tabId === tabId).attached];
    });
  expect(await state()).toEqual([false, false]);
  await tab.read();
  expect(await state()).toEqual([true, false]);
  await tab.act(PAY);
  expect(await state()).toEqual([true, true]);
  await chrome.home.cli('sites', 'control', site.origin, '--off');
  await eventually(state).toEqual([true, false]);
});

test('a frozen tab is woken where it is', async ({ chrome, site, agent }) => {
  const shop = till(site);
  const page = await chrome.open(shop.url);
  const control = await chrome.openControl();
  const before = await inFront(control);
  await chrome.home.cli('sites', 'control', site.origin);
  await page.send('Page.setWebLifecycleState', { state: 'frozen' });
  const listed = async () => (await agent.call('list_tabs')).structuredContent.tabs[0];
  await eventually(listed).toMatchObject({ state: 'frozen' });
  await new Tab(agent, (await listed()).tab).act(PAY);
  expect([shop.paid, await inFront(control)]).toEqual([1, before]);
});

test('a discarded tab is loaded again', async ({ chrome, site, visit, agent }) => {
  const shop = till(site);
  await visit(shop.url);
  await tabAt(await chrome.openControl(), shop.url, ({ id }) => chrome.tabs.discard(id));
  const listed = async () => (await agent.call('list_tabs')).structuredContent.tabs[0];
  await eventually(listed).toMatchObject({ state: 'discarded' });
  await new Tab(agent, (await listed()).tab).act(PAY);
  expect(shop.paid).toBe(1);
});

test('calls to one tab queue, another tab goes on, and a cancelled call takes no further step', async ({
  site,
  visit,
}) => {
  const shop = till(site);
  const [tab, other] = [await visit(shop.url), await visit(site.page(null, { body: 'Other' }))];
  const [cancel, progress] = [new AbortController(), []];
  const options = { signal: cancel.signal, onprogress: ({ message }) => progress.push(message) };
  const cancelled = tab.call('page_act', { steps: [PAY, NEVER, PAY] }, options).catch(() => 'cancelled');
  await eventually(() => progress).toEqual(['click button "Pay"']);
  const queued = tab.act(PAY);
  expect(await other.read()).toContain('"Other"');
  expect(shop.paid).toBe(1);
  cancel.abort();
  await queued;
  expect([await cancelled, shop.paid]).toEqual(['cancelled', 2]);
});

test('a call whose tab closes says which steps were done', async ({ chrome, site, visit }) => {
  const shop = till(site);
  const error = (await visit(shop.url)).fail(PAY, NEVER, PAY);
  await eventually(() => shop.paid).toBe(1);
  await tabAt(await chrome.openControl(), shop.url, ({ id }) => chrome.tabs.remove(id));
  expect(await error).toMatch(/The tab has closed\.\nStep 1 was done\. Steps 2 to 3 were not done/);
});

test('a call whose worker stops says which steps were done, and none runs again', async ({ home, site }) => {
  const [browser, shop] = [await launchWindowed(home), till(site)];
  try {
    const tab = await Tab.open(home, await home.connect(), shop.url);
    const [control, progress] = [await browser.openControl(), []];
    const call = tab.call('page_act', { steps: [PAY, NEVER, PAY] }, { onprogress: (it) => progress.push(it) });
    await eventually(() => progress).toHaveLength(1);
    await browser.stopWorker(control);
    expect((await call).text).toMatch(/Step 1 was done\. Step 2 and those after it may have been done/);
    await control.run(() => void chrome.runtime.connect({ name: 'wake' }));
    await eventually(async () => (await tab.call('page_read')).text).toContain('button "Pay"');
    await tab.act(PAY);
    expect(shop.paid).toBe(2);
  } finally {
    await browser.close();
  }
});

test('a hidden tab keeps its frames coming after a navigation', async ({ show, site }) => {
  // At one frame a second, the count would outlast the wait.
  const counter = site.page(() => {
    const draw = (frame) => {
      document.body.textContent = `Frame ${frame}.`;
      if (frame < 60) requestAnimationFrame(() => draw(frame + 1));
    };
    draw(0);
  });
  const tab = await show(`<a href="${counter}">Count</a>`);
  expect(await tab.act(step('click', 'link "Count"'), step('wait', undefined, 'Frame 60.'))).toContain('"Frame 60."');
});
