import { toolbox } from '../support/toolbox.js';
import { eventually, expect, test } from './fixtures.js';

test('settings take effect, and an export brings them back', async ({ chrome, site, agent, openPanel }) => {
  const page = await chrome.open(site.page(toolbox));
  const printed = [];
  page.on('console', (line) => printed.push(line.text()));
  const panel = await openPanel(chrome, 'settings');
  const original = await panel.download('Export');
  const limit = panel.view.getByRole('spinbutton');
  const background = () => panel.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();

  await panel.button('Dark').click();
  await eventually(background).not.toBe(light);
  await limit.fill('0');
  await limit.blur();
  await expect(panel.page.getByText('from 1 to 3600')).toBeVisible();
  await expect(limit).toHaveValue('55');
  await limit.fill('90');
  await panel.view.getByRole('textbox', { name: 'Name' }).fill('Work');
  await panel.view.getByRole('checkbox', { name: 'Mirror calls' }).check();
  const { settings } = JSON.parse(await panel.download('Export'));
  expect(settings).toEqual({ callTimeoutSeconds: 90, mirrorToConsole: true, browserLabel: 'Work', theme: 'dark' });
  await agent.run(site, 'echo', { text: 'mirrored' });
  await eventually(() => printed.join()).toContain('echo');

  await panel.upload('Import…', '{\n"version": 1,\n?');
  await expect(panel.view).toContainText(/chosen.json is not a Tabmux settings file.*line 3/);
  await panel.upload('Import…', '{"version": 99}');
  await expect(panel.view).toContainText('from a newer Tabmux');
  await expect(limit).toHaveValue('90');

  await panel.upload('Import…', `\uFEFF${original.replaceAll('\n', '\r\n')}`);
  await expect(panel.view).toContainText('Imported the settings');
  await expect(limit).toHaveValue('55');
  await eventually(background).toBe(light);
});

test('the same page serves as a popup, with a size of its own', async ({ chrome, openPanel }) => {
  const { page } = await openPanel(chrome);
  await page.evaluate(async () => {
    await chrome.action.setPopup({ popup: 'panel.html' });
    await chrome.action.openPopup();
    await chrome.action.setPopup({ popup: '' });
  });
  const popup = () =>
    page.evaluate(() => {
      const [view] = chrome.extension.getViews({ type: 'popup' });
      return { width: view?.document.body?.offsetWidth, text: view?.document.body?.innerText };
    });
  await eventually(popup).toEqual({ width: 400, text: expect.stringContaining('No tools yet') });
  await page.evaluate(() => chrome.extension.getViews({ type: 'popup' })[0].close());
});
