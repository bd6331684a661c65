import { eventually, expect, listedTabs, SHOP, step, Tab, test } from './user.js';

const BUY = step('click', 'button "Buy"');
const banner = (panel) => panel.page.getByRole('region', { name: 'Page control' });

test('the panel grants the tab in front, and its site', async ({ chrome, agent, newSite, panel }) => {
  const site = await newSite({ remote: true });
  await chrome.open(site.page(null, { body: SHOP }));
  await panel.button('In this tab').click();
  await eventually(() => listedTabs(agent)).toMatchObject([{ origin: site.origin, control: true }]);
  await panel.button('End').click();
  await eventually(() => listedTabs(agent)).toEqual([]);
  await panel.button('Always').click();
  await eventually(() => listedTabs(agent)).toHaveLength(1);
  await panel.view.getByRole('link', { name: 'Change' }).click();
  await panel.view.getByRole('checkbox', { name: /^Control/ }).uncheck();
  await eventually(() => listedTabs(agent)).toEqual([]);
});

test('the user sees who works where, and Stop ends the steps and holds until Resume', async ({
  launch,
  home,
  site,
  openPanel,
}) => {
  const browser = await launch();
  const [panel, agent] = [await openPanel(browser, 'settings'), await home.connect()];
  const shop = await Tab.open(home, agent, site.page(null, { body: SHOP }));
  const toolbar = () =>
    panel.page.evaluate(async () => [await chrome.action.getBadgeText({}), await chrome.action.getTitle({})].join());
  expect(await toolbar()).toBe(',Tabmux');
  const stopped = shop.fail(BUY, step('wait', undefined, 'Never'), BUY);
  const page = browser.context.pages().at(-1);
  await expect(page.getByRole('heading')).toHaveText('Shop!');
  await expect(banner(panel)).toContainText('test-client works inTest page');
  await eventually(toolbar).toMatch(/^AI,.*Test page/s);

  await panel.button('Stop').click();
  expect(await stopped).toMatch(/user has stopped page control.*Step 1 was done\. Steps 2 to 3 were not done/);
  await eventually(toolbar).toBe(',Tabmux');
  await browser.stopWorker();
  await home.cli('sites', 'control', site.origin);
  await eventually(async () => (await shop.call('page_read')).text).toContain('user has stopped');
  await panel.button('Resume').click();
  await eventually(async () => (await shop.call('page_read')).text).toContain('heading "Shop!"');
});

test('each read and step is in the call log, in words, with secrets masked', async ({ shop, panel }) => {
  await shop.act(step('fill', await shop.ref('Note'), 'Green'), step('fill', 'textbox "Word"', 'hunter2'), BUY);
  await shop.fail(step('click', 'e999'), step('fill', 'css=[type=password]', 'hunter2'));
  await shop.fail(step('fill', 'no target', 'hunter2'));
  await shop.call('page_screenshot');
  await panel.go('Calls');
  await expect(panel.rows.filter({ hasText: 'page_act' })).toHaveCount(3);
  await panel.rows.filter({ hasText: 'page_act' }).last().click();
  await expect(panel.details.getByRole('listitem')).toHaveText([
    'fill textbox "Note" with "Green"',
    'fill textbox "Word" with ••••',
    'click button "Buy"',
  ]);
  await panel.pick('page_read');
  await expect(panel.details).toContainText('read the outline of the page');
  const stored = await panel.page.evaluate(async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const databases = await Promise.all((await indexedDB.databases()).map(({ name }) => done(indexedDB.open(name))));
    const stores = databases.flatMap((it) =>
      [...it.objectStoreNames].map((name) => it.transaction(name).objectStore(name)),
    );
    return JSON.stringify(await Promise.all(stores.map((store) => done(store.getAll()))));
  });
  expect(stored).toContain('Green');
  expect(stored).not.toContain('hunter2');
});

test('an export that is imported gives no control', async ({ chrome, site, shop, panel }) => {
  await panel.go('Settings');
  const backup = await panel.download('Export');
  await chrome.home.cli('sites', 'control', site.origin, '--off');
  await chrome.home.cli('sites', 'ask', site.origin);
  panel.page.on('dialog', (dialog) => dialog.accept());
  await panel.upload('Import…', backup);
  const record = async () =>
    JSON.parse((await chrome.home.cli('sites', '--json')).stdout).find((it) => it.origin === site.origin);
  await eventually(record).toMatchObject({ rule: 'allow' });
  expect(await shop.fail(BUY)).toContain('not under control');
});
