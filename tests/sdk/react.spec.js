// The packed SDK in a Vite and React app under StrictMode, whose tools come from `usewebmcp`.
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import react from '@vitejs/plugin-react';
import { build, createServer, preview } from 'vite';
import { fromRoot } from '../support/paths.js';
import { eventually, expect, test as base } from './fixtures.js';

const test = base.extend({
  vite: async ({ home, project }, use) => {
    const root = join(home.dir, 'app');
    cpSync(fromRoot('tests/sdk/react-app'), root, { recursive: true });
    cpSync(join(project, 'node_modules'), join(root, 'node_modules'), { recursive: true });
    symlinkSync(fromRoot('node_modules'), join(home.dir, 'node_modules'));
    const address = { host: '127.0.0.1', port: 0 };
    const config = {
      root,
      configFile: false,
      logLevel: 'error',
      plugins: [react()],
      server: address,
      preview: address,
    };
    const servers = [];
    await use(async (isBuilt) => {
      servers.push(
        isBuilt ? await build(config).then(() => preview(config)) : await (await createServer(config)).listen(),
      );
      return servers.at(-1).resolvedUrls.local[0];
    });
    for (const server of servers) await server.close();
  },
});

async function shop(browser, url, proxy) {
  const [token, page, complaints] = [await proxy.token('ada'), await browser.context.newPage(), []];
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (line) => line.type() === 'warning' && complaints.push(line.text()));
  await page.goto(`${url}?${new URLSearchParams({ backendWsUrl: proxy.wsUrl, token })}`);
  const agent = await proxy.connect(token);
  const tools = async () => (await agent.call('list_browser_tabs')).text;
  await eventually(tools).toMatch(/"tools":\[("add_to_cart","opening_hours"|"opening_hours","add_to_cart")\]/);

  expect((await agent.call('add_to_cart', { item: 'tea' })).structuredContent).toEqual({ added: 'tea' });
  await expect(page.locator('output')).toHaveText('tea');
  const [refused, wrong] = [await agent.call('add_to_cart', { item: 'moon' }), await agent.call('add_to_cart')];
  expect([refused.isError, refused.text, wrong.text]).toEqual([
    true,
    'Error: Out of stock',
    expect.stringContaining('required'),
  ]);
  await page.click('button');
  await eventually(tools).toContain('"tools":["opening_hours"]');
  await page.click('button');
  await eventually(() => agent.toolNames()).toContain('add_to_cart');
  expect([(await agent.json('get_navigation_history')).navigationHistory.length, complaints]).toEqual([1, []]);
}

for (const isBuilt of [false, true]) {
  test(`with no extension, ${isBuilt ? 'built' : 'in development'}`, async ({ plain, vite, devProxy }) => {
    await shop(plain, await vite(isBuilt), devProxy);
    await plain.closeTabs();
  });
}

test('with the extension, each tool is listed once in both', async ({ chrome, agent, vite, devProxy }) => {
  const url = await vite(false);
  await shop(chrome, url, devProxy);
  await eventually(() => agent.names(new URL(url))).toEqual(['add_to_cart', 'opening_hours']);
  await chrome.closeTabs();
});
