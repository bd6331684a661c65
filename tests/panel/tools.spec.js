import { oneTool, toolbox } from '../support/toolbox.js';
import { EXTENSION_ID } from '../support/paths.js';
import { eventually, expect, test } from './fixtures.js';
import { registrar } from './pages.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test('with no native host, the first run says what to do, and its example works', async ({
  launch,
  site,
  openPanel,
}) => {
  const browser = await launch({ installHost: false });
  const page = await browser.open(site.page());
  const panel = await openPanel(browser);
  await expect(panel.view).toContainText('No tools yet');
  await page.evaluate(await panel.view.locator('code').textContent());
  await panel.pick('greet');
  await panel.run();
  await expect(panel.result).toContainText('Hello');

  await panel.go('Servers');
  await expect(panel.view).toContainText('Not connected');
  await expect(panel.view.locator('code')).toHaveText('tabmux install');
  const retry = await panel.button('Try again').elementHandle();
  await browser.installHost();
  // By handle, since the worker may find the host first and take the button away.
  await retry.evaluate((button) => button.click());
  await expect(panel.view.getByText('Connected', { exact: true })).toBeVisible();
});

test('lists this tab first, searches all tabs, jumps to one and follows its closing', async ({
  chrome,
  newSite,
  openPanel,
}) => {
  const first = await chrome.open((await newSite()).page(oneTool, { data: 'apples' }));
  await chrome.open((await newSite()).page(oneTool, { data: 'pears' }));
  const panel = await openPanel(chrome);
  await expect(panel.rows).toHaveText([/pears/, /apples/]);
  await expect(panel.view.locator('.group').first()).toContainText('this tab');

  await panel.search('APPLES tool');
  await expect(panel.rows).toHaveText([/apples/]);
  await panel.button('Go to the tab Test page').click();
  const activeUrl = () => panel.page.evaluate(async () => (await chrome.tabs.query({ active: true }))[0].url);
  await eventually(activeUrl).toBe(first.url());
  await panel.page.bringToFront();
  await panel.search('plums');
  await expect(panel.view).toContainText('Nothing matches');
  await panel.search('');
  await expect(panel.rows).toHaveText([/apples/, /pears/]);

  await first.close();
  await expect(panel.rows).toHaveText([/pears/]);
});

test('draws only a part of 1,000 tools, and finds the rest', async ({ chrome, site, openPanel }) => {
  await chrome.open(
    site.page(registrar, { data: Array.from({ length: 1000 }, (_, n) => ({ name: `tool_${1000 + n}` })) }),
  );
  const panel = await openPanel(chrome);
  await expect(panel.view).toContainText('1000 tools');
  const drawn = await panel.rows.count();
  expect(drawn).toBeLessThan(100);
  await panel.rows.last().scrollIntoViewIfNeeded();
  await eventually(() => panel.rows.count()).toBeGreaterThan(drawn);
  await panel.search('tool_1999');
  await expect(panel.rows).toHaveText([/tool_1999/]);
});

test('shows source, annotations and schema, and results as text, a tree or an image', async ({
  chrome,
  site,
  openPanel,
}) => {
  const data = [
    {
      name: 'tree',
      annotations: { readOnlyHint: true },
      returns: { rows: Array.from({ length: 150 }, (_, id) => ({ id })) },
    },
    { name: 'picture', returns: { content: [{ type: 'image', mimeType: 'image/png', data: PIXEL }] } },
    { name: 'essay', returns: `${'é'.repeat(50_000)}the end` },
  ];
  await chrome.open(
    site.page(registrar, { data, body: '<form toolname="sign_up" tooldescription="Signs up"></form>' }),
  );
  const panel = await openPanel(chrome);
  await panel.pick('sign_up');
  await expect(panel.details.locator('.badge')).toHaveText(['form']);

  await panel.pick('tree');
  await expect(panel.details.locator('.badge')).toHaveText(['page', 'read-only']);
  await panel.details.getByText('Input schema').click();
  await expect(panel.details).toContainText('type: "object"');
  await panel.run();
  await panel.result.getByText('Array(150)').click();
  await panel.button('… 50 more').click();
  await expect(panel.result).toContainText('{id: 149}');

  await panel.pick('picture');
  await panel.run();
  await expect(panel.result.getByRole('img')).toHaveJSProperty('naturalWidth', 1);

  await panel.pick('essay');
  await panel.run();
  await panel.result.getByRole('button', { name: 'more bytes' }).click();
  await expect(panel.result).toContainText('the end');
});

test('a call shows its progress, outlives a change of view, and can be cancelled', async ({
  chrome,
  site,
  openPanel,
}) => {
  const page = await chrome.open(
    site.page(() => {
      const execute = (_, { signal, reportProgress }) => {
        reportProgress({ progress: 1, total: 3, message: 'Packing' });
        return new Promise(() => signal.addEventListener('abort', () => (window.aborted = true)));
      };
      document.modelContext.registerTool({ name: 'ship', description: 'Ships', execute });
    }),
  );
  const panel = await openPanel(chrome);
  await panel.pick('ship');
  await panel.button('Run').click();
  await expect(panel.result).toContainText('1 of 3 Packing');
  await panel.go('Calls');
  await expect(panel.rows.first()).toContainText('running');
  await panel.go('Tools');
  await panel.button('Cancel').click();
  await expect(panel.result).toContainText(/cancelled/i);
  await eventually(() => page.evaluate(() => window.aborted)).toBe(true);
});

test('when the worker dies, a call ends with an unknown outcome and the panel reconnects', async ({
  chrome,
  site,
  openPanel,
}) => {
  const page = await chrome.open(site.page(toolbox));
  const panel = await openPanel(chrome);
  await panel.pick('hang');
  await panel.button('Run').click();
  await eventually(() => page.evaluate(() => window.seen)).toEqual(['started']);
  await chrome.stopWorker();
  await expect(panel.result).toContainText('the outcome is unknown');

  await page.evaluate(() => window.add('fresh', () => 'alive'));
  await panel.pick('fresh');
  await panel.run();
  await expect(panel.result).toContainText('alive');
});

test('a tool in two tabs runs in the chosen one', async ({ chrome, site, openPanel }) => {
  const url = site.page(toolbox);
  for (const title of ['Left', 'Right']) {
    const page = await chrome.open(`${url}?${title}`);
    await page.evaluate((text) => (document.title = text), title);
  }
  const panel = await openPanel(chrome);
  await expect(panel.view).toContainText('2 tabs');
  await panel.pick('where');
  await panel.run();
  await expect(panel.result).toContainText('?Right');
  await panel.field('Tab', 'combobox').selectOption('In Left');
  await panel.run();
  await expect(panel.result).toContainText('?Left');
});

test('HTML from a page shows as typed in every view, and loads nothing', async ({ chrome, site, openPanel }) => {
  const loaded = [];
  const html = `<img src="${site.route('/spy', (_, response) => (loaded.push('spy'), response.end()))}"><b>bold</b>`;
  const inputSchema = {
    type: 'object',
    properties: { note: { type: 'string', description: html, default: html }, [html]: { enum: [html] } },
  };
  const page = await chrome.open(
    site.page(registrar, { data: [{ name: html, description: html, inputSchema, returns: html }] }),
  );
  await page.evaluate((text) => (document.title = text), html);
  const panel = await openPanel(chrome);
  await expect(panel.rows).toHaveText([html + html]);
  await panel.pick(html);
  await expect(panel.details.getByRole('heading').first()).toHaveText(html);
  await expect(panel.field('note')).toHaveValue(html);
  await panel.run();
  await expect(panel.result.locator('pre')).toHaveText(html);

  await panel.go('Calls');
  await panel.pick(html);
  await expect(panel.details.locator('.result')).toHaveText(html);
  await panel.go('Problems');
  await expect(panel.view).toContainText(html);
  await panel.go('Sites');
  await panel.pick(`:${site.port}`);
  await expect(panel.details).toContainText(html);
  await expect(panel.page.locator('img, b')).toHaveCount(0);
  expect(loaded).toEqual([]);
});

test('a tool can be found, run and closed by keyboard alone', async ({ chrome, site, openPanel }) => {
  await chrome.open(site.page(toolbox));
  const panel = await openPanel(chrome);
  const { keyboard } = panel.page;
  await expect(panel.rows).toHaveCount(4);
  await keyboard.press('/');
  await keyboard.type('-hang');
  await expect(panel.rows).toHaveCount(3);
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowUp', 'Enter']) await keyboard.press(key);
  await expect(panel.field('text')).toBeVisible();
  for (const _ of ['reset', 'form', 'json', 'text']) await keyboard.press('Tab');
  await keyboard.type('a/b');
  await keyboard.press('Enter');
  await expect(panel.result).toContainText('a/b');
  await keyboard.press('Escape');
  await expect(panel.details).toBeHidden();
  await expect(panel.rows.first()).toBeFocused();
});

test('says to reload a tab that loaded first, and to click where access is narrowed', async ({
  launch,
  site,
  openPanel,
}) => {
  const browser = await launch({ installHost: false });
  const extensions = await browser.open('chrome://extensions');
  const setAccess = (hostAccess) =>
    extensions.evaluate((change) => chrome.developerPrivate.updateExtensionConfiguration(change), {
      extensionId: EXTENSION_ID,
      hostAccess,
    });
  await setAccess('ON_CLICK');
  await browser.open(
    site.page(() => document.modelContext?.registerTool({ name: 'late', description: 'Late', execute() {} })),
  );
  const panel = await openPanel(browser);
  await expect(panel.view).toContainText('Click its button in the toolbar');

  await setAccess('ON_ALL_SITES');
  await panel.go('Calls');
  await panel.go('Tools');
  await panel.button('Reload tab').click();
  await expect(panel.rows).toHaveText([/late/]);
  await expect(panel.button('Reload tab')).toBeHidden();
});

test("a failed run shows the page's stack and console", async ({ chrome, site, openPanel }) => {
  await chrome.open(
    site.page(() => {
      function charge() {
        console.warn('Declined');
        throw new Error('No funds');
      }
      document.modelContext.registerTool({ name: 'pay', description: 'Pays', execute: charge });
    }),
  );
  const panel = await openPanel(chrome);
  await panel.pick('pay');
  await panel.run();
  await expect(panel.result).toContainText(/Stack.*charge.*Console.*Declined/s);
  await expect(panel.result).not.toContainText('chrome-extension');
});
