// Makes docs/panel.png from the demo sites, after a build: CHROMIUM=… node sidebar/art/screenshot.js

import { expect } from '@playwright/test';
import { startSites } from '../../examples/sites/server.js';
import { Panel } from '../../tests/panel/fixtures.js';
import { Browser } from '../../tests/support/browser.js';
import { Home } from '../../tests/support/home.js';
import { fromRoot } from '../../tests/support/paths.js';

const PANE = { width: 360, height: 640 };
const GAP = 20;

async function capture(page) {
  const session = await page.context().newCDPSession(page);
  await page.mouse.move(0, PANE.height - 1);
  await page.evaluate(() => document.activeElement.blur());
  const { data } = await session.send('Page.captureScreenshot', { clip: { x: 0, y: 0, ...PANE, scale: 2 } });
  return data;
}

async function takePanes(browser, { shop, mail, calendar }) {
  for (const site of [calendar, mail, shop]) await browser.open(site.url);
  const agent = await browser.home.connect([], 'demo-agent');
  await agent.run(mail, 'search_inbox', { query: 'hike' });
  await agent.run(calendar, 'create_event', { title: 'Night hike', date: '2030-06-08', start: '17:00', end: '21:00' });
  await agent.run(shop, 'add_to_cart', { productId: 'headlamp' });
  await agent.run(shop, 'search_products', { query: 'headlamp' });

  const panel = await Panel.open(browser, 'tools');
  await panel.page.setViewportSize(PANE);
  await expect(panel.rows).toHaveCount(6);
  const list = await capture(panel.page);

  await panel.pick('add_to_cart');
  await panel.field('productId').fill('glowworm-headlamp');
  await panel.run();
  const form = await capture(panel.page);

  await panel.page.emulateMedia({ colorScheme: 'dark' });
  await panel.go('Calls');
  await panel.pick('search_products');
  return [list, form, await capture(panel.page)];
}

async function writeSheet(browser, panes) {
  const size = { width: panes.length * (PANE.width + GAP) + GAP, height: PANE.height + 2 * GAP };
  const page = await browser.context.newPage();
  await page.setViewportSize({ width: 2 * size.width, height: 2 * size.height });
  await page.setContent(`
    <style>
      body { display: flex; gap: ${GAP}px; margin: ${GAP}px; zoom: 2; }
      img { width: ${PANE.width}px; border-radius: 8px; box-shadow: 0 0 0 1px #8885; }
    </style>
    ${panes.map((png) => `<img src="data:image/png;base64,${png}">`).join('')}`);
  await page.screenshot({ path: fromRoot('docs/panel.png'), omitBackground: true });
}

const sites = await startSites();
const browser = await Browser.launch(new Home());
try {
  await writeSheet(browser, await takePanes(browser, sites));
} finally {
  await browser.close();
  await browser.home.remove();
  await sites.stop();
}
