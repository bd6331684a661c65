import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { joinTheHike } from '../../examples/demo/task.js';
import { startSites } from '../../examples/sites/server.js';
import { expect, test as base } from '../support/fixtures.js';
import { built, fromRoot } from '../support/paths.js';

const test = base.extend({
  sites: async ({}, use) => {
    const sites = await startSites();
    await use(sites);
    sites.stop();
  },
});

test('the task runs across three tabs, and each page shows its effect', async ({ chrome, agent, sites }) => {
  const [shop, mail, calendar] = await Promise.all(
    [sites.shop, sites.mail, sites.calendar].map(({ url }) => chrome.open(url)),
  );
  await joinTheHike(async (site, tool, args) => (await agent.run(sites[site], tool, args)).structuredContent);

  await expect(shop.locator('#products h3')).toHaveText(['Glowworm Headlamp']);
  await expect(shop.locator('#cart')).toHaveText('1 × Glowworm Headlamp$34.00');
  await expect(mail.locator('#inbox h3')).toHaveText(['Sunset hike on Saturday']);
  await expect(mail.locator('#sent')).toContainText('there at 17:00 with my new Glowworm Headlamp');
  await expect(calendar.locator('.chosen .new')).toHaveText('Sunset hike on Saturday17:00–21:00');

  await agent.run(sites.shop, 'search_products', { query: 'tents' });
  await expect(shop.locator('#products h3').first()).toContainText('Tent');

  for (const site of [sites.shop, sites.mail, sites.calendar]) {
    expect(JSON.parse((await chrome.home.cli('lint', site.origin, '--json')).stdout)).toEqual([]);
  }
});

test('without a display the demo prints each step, exits 0 and leaves no profile behind', async ({ home }) => {
  const env = {
    PATH: process.env.PATH,
    CHROMIUM: process.env.CHROMIUM,
    TABMUX_DIST: built(''),
    CI: '1',
    HOME: home.dir,
    TMPDIR: home.dir,
  };
  const { stdout } = await promisify(execFile)(process.execPath, [fromRoot('examples/demo/run.js')], { env });

  const steps = [...stdout.matchAll(/^\d\. (\w+)_localhost_\d+__(\w+)/gm)].map(([, site, tool]) => `${site} ${tool}`);
  expect(steps).toEqual([
    'mail search_inbox',
    'calendar list_events',
    'calendar create_event',
    'shop search_products',
    'shop add_to_cart',
    'mail send_email',
  ]);
  expect(stdout).toContain('1 × Glowworm Headlamp');
  expect(stdout).toMatch(/page_act .*\n[^]*\+ .*"Me: Sunset hike on Saturday, with a lift"/);
  expect(stdout).toMatch(/Control is off[^]*__sign_up .*\n.*"walkers":\["My sister: Sunset hike/);
  expect(readdirSync(home.dir).filter((name) => /tabmux|\.config/.test(name))).toEqual([]);
});
