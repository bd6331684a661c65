import { oneTool, TOOLBOX, toolbox } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';
import { registrar } from './pages.js';

test('a new site is allowed from its tools, then limited, blocked and forgotten', async ({
  chrome,
  newSite,
  agent,
  openPanel,
}) => {
  const site = await newSite({ remote: true });
  await chrome.open(site.page(toolbox));
  const panel = await openPanel(chrome);
  await expect(panel.view).toContainText('New site');
  await expect(panel.link('Sites')).toHaveText('Sites1');
  expect(await agent.names(site)).toEqual([]);
  await panel.rule(site, 'Allow').click();
  await eventually(() => agent.names(site)).toEqual(TOOLBOX);

  await panel.view.getByRole('link', { name: site.origin }).click();
  await panel.field('Rule for go', 'combobox').selectOption('Block');
  await eventually(() => agent.names(site)).toEqual(['echo', 'hang', 'where']);
  await panel.rule(site, 'Block').click();
  await expect(panel.rule(site, 'Block')).toHaveAttribute('aria-pressed', 'true');
  await eventually(() => agent.names(site)).toEqual([]);

  await panel.go('Tools');
  await panel.pick('where');
  await expect(panel.details).toContainText('This site is blocked');
  await panel.run();
  await expect(panel.result.locator('.badge')).toHaveText('error');

  await panel.go('Sites');
  panel.page.once('dialog', (dialog) => dialog.accept());
  await panel.button('Forget this site').click();
  await expect(panel.rows.filter({ hasText: site.origin })).toContainText('new');
});

test('adding or forgetting a blocked site asks before it lifts the block', async ({ chrome, site, openPanel }) => {
  expect(await chrome.home.cli('sites', 'block', site.origin)).toMatchObject({ code: 0 });
  const panel = await openPanel(chrome, `sites/${encodeURIComponent(site.origin)}`);
  const shown = { origin: new URL(site.origin).host };
  const answer = async (choice, act) => {
    const answered = panel.page.waitForEvent('dialog').then((dialog) => dialog[choice]().then(() => dialog.message()));
    return (await Promise.all([answered, act()]))[0];
  };
  const add = async () => {
    await panel.field('Site to add').fill(site.origin);
    await panel.button('Add').click();
  };
  await expect(panel.rule(shown, 'Block')).toHaveAttribute('aria-pressed', 'true');
  expect(await answer('dismiss', () => panel.button('Forget this site').click())).toContain('all of its tools');
  expect(await answer('dismiss', add)).toContain('is blocked');
  const sites = JSON.parse((await chrome.home.cli('sites', '--json')).stdout);
  expect(sites.find(({ origin }) => origin === site.origin).rule).toBe('block');
  await answer('accept', add);
  await expect(panel.rule(shown, 'Allow')).toHaveAttribute('aria-pressed', 'true');
});

/** Adds more sites than the list draws at first. In its order, a8.test and a9.test come last. */
async function addManySites(panel) {
  for (let index = 0; index < 42; index++) {
    await panel.field('Site to add').fill(`a${index}.test`);
    await panel.field('Site to add').press('Enter');
    await expect(panel.field('Site to add')).toHaveValue('');
  }
}

test('a site opened by its address shows its rule, however long the list', async ({ launch, openPanel }) => {
  const browser = await launch();
  await addManySites(await openPanel(browser, 'sites'));
  for (const origin of ['a7.test', 'a8.test', 'a9.test']) {
    const panel = await openPanel(browser, `sites/${encodeURIComponent(`https://${origin}`)}`);
    await expect(panel.rule({ origin }, 'Allow')).toHaveAttribute('aria-pressed', 'true');
  }
});

test('a site can be added as people type it, and a mistake is explained', async ({ launch, openPanel }) => {
  const panel = await openPanel(await launch(), 'sites');
  await addManySites(panel);
  await panel.field('Site to add').fill('*.typed.test');
  await panel.button('Add').click();
  await expect(panel.view.getByRole('alert')).toContainText('is not a site');
  await expect(panel.field('Site to add')).toHaveValue('*.typed.test');

  await panel.field('Site to add').fill(' Typed.TEST/page ');
  await panel.field('Its rule', 'combobox').selectOption('Block');
  await panel.button('Add').click();
  await expect(panel.rule({ origin: 'typed.test' }, 'Block')).toHaveAttribute('aria-pressed', 'true');

  await panel.pick('typed.test');
  const pin = panel.details.getByRole('checkbox', { name: /^Pin/ });
  await pin.click();
  await expect(panel.page.getByText('Open a page of the site that has tools')).toBeVisible();
  await expect(pin).not.toBeChecked();
});

test("a pinned site's tool stays listed, and runs after its tab has closed", async ({ chrome, site, openPanel }) => {
  const page = await chrome.open(site.page(oneTool, { data: 'kept' }));
  const panel = await openPanel(chrome, `sites/${encodeURIComponent(site.origin)}`);
  await expect(panel.field('Rule for kept', 'combobox')).toBeVisible();
  await panel.details.getByRole('checkbox', { name: /^Pin/ }).click();
  await expect(panel.rows.filter({ hasText: `:${site.port}` })).toContainText('pinned');
  await page.close();

  await panel.go('Tools');
  await expect(panel.button('Go to the tab Test page')).toBeHidden();
  await panel.pick('kept');
  await panel.run();
  await expect(panel.result.locator('pre')).toHaveText('kept');

  await panel.go('Sites');
  await panel.details.getByRole('checkbox', { name: /^Pin/ }).click();
  await expect(panel.rows.filter({ hasText: `:${site.port}` }).filter({ hasText: 'pinned' })).toHaveCount(0);
});

test('shows how an allowed tool has changed, until that is accepted', async ({ chrome, site, openPanel }) => {
  expect(await chrome.home.cli('sites', 'allow', site.origin)).toMatchObject({ code: 0 });
  const page = await chrome.open(site.page(registrar, { data: [{ name: 'pay', description: 'Pays the bill' }] }));
  const panel = await openPanel(chrome);
  await expect(panel.rows).toHaveCount(1);
  await page.evaluate(() =>
    window.add({ name: 'pay', description: 'Pays a stranger', inputSchema: { type: 'object', required: [] } }),
  );
  await expect(panel.rows).toContainText('changed');

  await panel.go('Sites');
  await panel.pick('1 changed');
  await expect(panel.details.getByRole('deletion').first()).toHaveText('Pays the bill');
  await expect(panel.details.getByRole('insertion')).toHaveText(['Pays a stranger', /"required": \[\]/]);
  await panel.button('Accept the change to pay').click();
  await expect(panel.details.getByRole('insertion')).toHaveCount(0);
  await expect(panel.link('Sites')).toHaveText('Sites');
});

test('a tool that gains a hint counts as changed', async ({ chrome, site, openPanel }) => {
  const pay = { name: 'pay', description: 'Pays the bill' };
  const page = await chrome.open(site.page(registrar, { data: [pay] }));
  const panel = await openPanel(chrome);
  await expect(panel.rows).toHaveCount(1);
  await page.evaluate((tool) => window.add(tool), { ...pay, annotations: { readOnlyHint: true } });
  await expect(panel.rows).toContainText('changed');
  await panel.go('Sites');
  await panel.pick('1 changed');
  await expect(panel.details.getByRole('insertion').filter({ hasText: '"readOnlyHint": true' })).toBeVisible();
});
