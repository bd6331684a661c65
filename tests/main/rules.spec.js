import { eventually, expect, test } from '../support/fixtures.js';
import { oneTool, toolbox } from '../support/toolbox.js';

test('a site that is not allowed cannot be listed or called by any route', async ({ chrome, agent, newSite }) => {
  const site = await newSite({ remote: true });
  const { home } = chrome;
  const url = site.page(oneTool, { path: '/private-path', data: 'private_tool' });
  await (await chrome.open(url)).evaluate(() => void (document.title = 'Private title'));
  await eventually(async () => (await agent.call('list_tabs')).text).toContain(site.origin);

  const expectNothingShown = async () => {
    const seen = [
      await agent.mcp.listTools(),
      await agent.call('list_tabs'),
      await agent.call('find_tools', { query: 'tool' }),
      await home.cli('tools', '--json'),
      await home.cli('lint'),
    ];
    expect(JSON.stringify(seen)).not.toMatch(/private[-_ ](path|tool|title)/i);
    expect((await agent.call('open_page', { url })).isError).toBe(true);
  };
  await expectNothingShown();

  expect(await home.cli('sites', 'allow', site.origin)).toMatchObject({ code: 0 });
  const { name } = await agent.tool(site, 'private_tool');
  const {
    _meta: { 'tabmux/tab': tab },
    text,
  } = await agent.call(name);
  expect(text).toBe('private_tool');

  expect(await home.cli('sites', 'block', site.origin)).toMatchObject({ code: 0 });
  await eventually(() => agent.names(site)).toEqual([]);
  await expectNothingShown();
  expect(
    await agent.call(name).then(
      (result) => result.isError,
      () => true,
    ),
  ).toBe(true);
  expect((await agent.call('call_tool', { name, arguments: {} })).isError).toBe(true);
  expect((await agent.call('call_tool', { name, arguments: {}, tab })).isError).toBe(true);
  expect((await home.cli('call', name)).code).toBe(1);
});

test('open_page opens a loopback site only once it has offered tools', async ({ chrome, agent, site }) => {
  const url = site.page(toolbox);
  expect((await agent.call('open_page', { url })).isError).toBe(true);
  const page = await chrome.open(url);
  const { name } = await agent.tool(site, 'where');
  await page.close();

  expect((await agent.call('open_page', { url: `${url}?opened` })).text).toContain(name);
  expect((await agent.call(name)).text).toBe(`${url}?opened`);
  expect((await agent.call('open_page', { url: site.page() })).text).toContain('No tools');
});

test('a redirect to a new site reveals only its origin', async ({ chrome, agent, site, newSite }) => {
  const stranger = await newSite({ remote: true });
  const location = stranger.page(oneTool, { path: '/private-path', data: 'private_tool' });
  const url = site.route('/away', (_, response) => response.writeHead(302, { location }).end());
  await chrome.open(site.page(toolbox));

  for (const result of [await agent.run(site, 'go', { url }), await agent.call('open_page', { url })]) {
    expect(result.text).toContain(stranger.origin);
    expect(JSON.stringify(result)).not.toContain('private');
  }
});

test(
  'the CLI cannot allow a site without a click, and the rule outlives the browser',
  { tag: '@chromium' },
  async ({ home, launch, newSite }) => {
    const site = await newSite({ remote: true });
    const url = site.page(toolbox);
    const browser = await launch({ trustCli: false });
    await browser.open(url);
    const agent = await home.connect();
    await eventually(async () => (await agent.call('list_tabs')).text).toContain(site.origin);

    const propose = async (button) => {
      const opened = browser.context.waitForEvent('page');
      const command = home.cli('sites', 'allow', site.origin);
      const question = await opened;
      await expect(question.getByText(site.origin).first()).toBeVisible();
      expect(await agent.names(site)).toEqual([]);
      const closed = question.waitForEvent('close');
      // The window may close before Playwright has finished with the click.
      await question
        .getByRole('button', { name: button })
        .click()
        .catch(() => closed);
      await closed;
      return (await command).code;
    };
    expect(await propose('Deny')).toBe(1);
    expect(await propose('Change rule')).toBe(0);
    await agent.tool(site, 'echo');

    await browser.close();
    await eventually(() => agent.names(site)).toEqual([]);
    await (await launch({ profile: browser.profile, trustCli: false })).open(url);
    expect((await agent.run(site, 'echo', { text: 'remembered' })).text).toBe('remembered');
  },
);

test('the badge counts the tools of the tab', async ({ chrome, site }) => {
  const url = site.page(toolbox);
  const page = await chrome.open(url);
  const panel = await chrome.openPanel();
  const badge = () =>
    panel.evaluate(async (origin) => {
      const tab = (await chrome.tabs.query({})).find((open) => open.url?.startsWith(origin));
      return chrome.action.getBadgeText({ tabId: tab.id });
    }, site.origin);
  await eventually(badge).toBe('4');
  await page.reload();
  await page.evaluate(() => void add('fifth', () => {}));
  await eventually(badge).toBe('5');
  await page.goto(site.page());
  await eventually(badge).toBe('');
});
