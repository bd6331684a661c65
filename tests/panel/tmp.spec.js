import { test } from './fixtures.js';
import { troubled } from './pages.js';
test('probe', async ({ chrome, site, agent, openPanel }) => {
  const page = await chrome.open(site.page(troubled));
  const panel = await openPanel(chrome, 'settings');
  await panel.view.getByRole('checkbox', { name: 'Log network requests' }).click();
  await panel.page.waitForTimeout(700);
  await panel.page.evaluate(() => { window.got = []; chrome.webRequest.onBeforeRequest.addListener((d) => void got.push(d.url), { urls: ['<all_urls>'] }); });
  await panel.go('Calls');
  const go = async (what) => { await agent.run(site, 'explode'); await panel.page.waitForTimeout(400); await panel.rows.first().click(); await panel.page.waitForTimeout(200);
    console.log(what, await panel.page.evaluate(() => got.splice(0)), (await panel.details.textContent()).slice(-70)); };
  await go('same page'); await page.reload(); await go('reloaded'); await go('again');
});
