import { oneTool, toolbox, TOOLBOX } from '../support/toolbox.js';
import { eventually, expect, expectUnknownOutcome, startHanging, test } from './fixtures.js';

for (const result of [undefined, 'my own result']) {
  test(`a tool that navigates ${result ? 'after' : 'before'} it returns has succeeded`, async ({
    chrome,
    agent,
    site,
  }) => {
    const url = site.page(oneTool, { data: 'landed' });
    await chrome.open(site.page(toolbox));
    const reply = await agent.run(site, 'go', { url, result });

    const [landed, ...others] = await agent.tools(site);
    expect([landed._meta['tabmux/name'], others]).toEqual(['landed', []]);
    expect(reply.isError).toBeFalsy();
    for (const part of [url, landed.name, result ?? 'navigated']) expect(reply.text).toContain(part);
  });
}

test('a tool that changes the route is answered with the new tools', async ({ chrome, agent, site }) => {
  const tab = await chrome.open(site.page(toolbox));
  await tab.run(() => {
    add('route', () => {
      history.pushState(null, '', '/cart');
      queueMicrotask(() => add('checkout', () => 'paid'));
      return 'routed';
    });
  });
  const { text } = await agent.run(site, 'route');
  expect(text).toMatch(/routed[^]*\/cart[^]*__checkout/);
  expect(await agent.names(site)).toContain('checkout');
});

test('a reload ends the running call, and does not run it again', async ({ chrome, agent, site }) => {
  const tab = await chrome.open(site.page(toolbox));
  const { result } = await startHanging(agent, site, tab);
  await tab.send('Page.reload');
  expectUnknownOutcome(await result);
  await agent.run(site, 'echo', { text: 'after' });
  expect(await tab.run(() => seen)).toEqual(['after']);
});

test('a call that arrives while its tab reloads waits for the tool', async ({ chrome, agent, site }) => {
  const held = [];
  const serve = (response) => response.writeHead(200, { 'cache-control': 'no-store' }).end(`(${toolbox})()`);
  let script = serve;
  site.route('/tools.js', (_, response) => script(response));
  const tab = await chrome.open(site.page(undefined, { body: '<script src="/tools.js"></script>' }));
  const { name } = await agent.tool(site, 'echo');

  script = (response) => held.push(response);
  await tab.send('Page.reload');
  await eventually(() => held.length).toBe(1);
  const call = agent.call(name, { text: 'waited' });
  // Requests are served in order, so the call has reached the browser once this is answered.
  await agent.call('list_tabs');
  await chrome.home.cli('sites');
  serve(held[0]);
  expect((await call).text).toBe('waited');
});

test('tools leave with a page that enters the back/forward cache, and return with it', async ({
  chrome,
  agent,
  site,
}) => {
  const tab = await chrome.open(site.page(toolbox));
  await agent.run(site, 'echo', { text: 'before' });
  await tab.run((url) => void (location.href = url), site.page(oneTool, { data: 'other' }));
  await eventually(() => agent.names(site)).toEqual(['other']);
  await tab.run(() => history.back());
  await eventually(() => agent.names(site)).toEqual(TOOLBOX);
  await agent.run(site, 'echo', { text: 'after' });
  expect(await tab.run(() => seen), 'the same document').toEqual(['before', 'after']);
});

test('a prerendered page offers its tools only once it is shown', async ({ chrome, agent, site }) => {
  let prerendered = false;
  site.route('/ran', (request, response) => {
    prerendered = request.url.endsWith('true');
    response.end();
  });
  const next = site.page(oneTool, {
    data: 'next',
    body: '<script>onload = () => fetch(`/ran?${document.prerendering}`)</script>',
  });
  const rules = JSON.stringify({ prerender: [{ urls: [next] }] });
  const url = site.page(toolbox, { body: `<script type="speculationrules">${rules}</script>` });
  // The browser does not prerender for a tab that has a debugger attached.
  await chrome.send('Target.createTarget', { url });

  await eventually(() => prerendered).toBe(true);
  await agent.run(site, 'echo', { text: 'still here' });
  expect(await agent.names(site)).toEqual(TOOLBOX);
  await agent.run(site, 'go', { url: next });
  expect((await agent.run(site, 'next')).text).toBe('next');
});

test('a crashed tab ends its call and loses its tools', async ({ chrome, agent, site }) => {
  const tab = await chrome.open(site.page(toolbox));
  const { result } = await startHanging(agent, site, tab);
  void tab.send('Page.crash').catch(() => {});
  expectUnknownOutcome(await result);
  await eventually(() => agent.names(site)).toEqual([]);
});
