import { createHmac } from 'node:crypto';
import { Chat } from '../chat/support.js';
import { allowUserScripts, Scripts } from '../userscripts/support.js';
import { eventually, expect, RELEASES, test } from './releases.js';
import { SHOP } from './world.js';

for (const release of RELEASES) {
  const stores = JSON.parse(release.text('extension.json'));
  const exported = (name) => JSON.parse(release.text(`exports/${name}.json`));

  test(`all that ${release.version} stored opens whole`, async ({ home, world, upgrade, openPanel }) => {
    const browser = await upgrade(release);
    const agent = await home.connect();
    const panel = await openPanel(browser, 'settings');

    await test.step('settings, site rules and pins', async () => {
      const now = JSON.parse(await panel.download('Export'));
      expect(now.settings).toEqual(exported('settings').settings);
      const stored = Object.values(stores.sites.stores.records.records);
      expect(now.sites).toMatchObject(stored.map((text) => JSON.parse(text)));
    });

    await test.step('the call log', async () => {
      await panel.go('Calls');
      await panel.search('-get_');
      const { calls } = exported('calls');
      await eventually(() => panel.rows.count()).toBeGreaterThan(calls.length);
      const now = JSON.parse(await panel.download('Export the listed calls'));
      expect(now.calls).toEqual(expect.arrayContaining(calls));
    });

    await test.step('recorded events', async () => {
      const { structuredContent } = await agent.run(SHOP, 'get_user_events');
      const { records } = stores[`mcp-fe-events:${SHOP.origin}`].stores.events;
      const timeless = (event) => ({ ...event, id: undefined, timestamp: undefined });
      expect(structuredContent.events.map(timeless)).toEqual(Object.values(records).map(timeless).toReversed());
    });

    await test.step("saved inputs, the tools' names and the profile's id", async () => {
      const tools = await openPanel(
        browser,
        `tools/${exported('calls').calls.find((call) => call.ownName === 'buy').name}`,
      );
      await tools.button('Load Morning').click();
      await expect(tools.field('item')).toHaveValue('Coffee');
      const { _meta } = await agent.run(SHOP, 'buy', { item: 'Tea' });
      expect(_meta['tabmux/tab'].split('-')[0]).toBe(JSON.parse(stores.settings.stores.records.records['profile-id']));
    });

    await test.step('userscripts, with their libraries and values', async () => {
      await allowUserScripts(browser);
      for (const page of browser.context.pages()) if (page.url().startsWith(SHOP.origin)) await page.close();
      await browser.open(SHOP.origin);
      await panel.go('Scripts');
      await panel.view.getByRole('checkbox', { name: 'Export stored values too' }).check();
      expect(JSON.parse(await panel.download('Export all scripts'))).toEqual(exported('userscripts'));
      expect((await agent.run(SHOP, 'note')).text).toBe('Grüß dich: Water the fern');
      expect(await agent.names(SHOP)).not.toContain('rest');
    });

    await test.step("conversations, the chat's model and its key", async () => {
      const model = world.models.find(({ provider }) => provider === 'Anthropic');
      const chat = new Chat(await browser.openPanel('chat'), model);
      for (const provider of ['OpenAI', 'Anthropic']) {
        await chat.click('Conversations');
        await chat.view.getByRole('button', { name: new RegExp(`^Buy milk with ${provider}`) }).click();
        await chat.ends(`${provider} bought milk`);
      }
      model.will({ text: 'It is in the basket.' });
      await chat.send('Where is it?');
      await chat.ends('It is in the basket.');
    });

    await test.step('the config folder', async () => {
      await agent.tool({ origin: 'server:notes' }, 'process_id');
      await panel.go('Servers');
      await expect(panel.button('Switch on', panel.field('archive', 'group'))).toBeVisible();
      expect((await home.cli('serve', '--print-token')).stdout.trim()).toBe(release.text('config/token').trim());
      const [header, claims, signature] = (await home.cli('proxy', 'token', 'ada')).stdout.trim().split('.');
      const signer = createHmac('sha256', release.text('config/proxy-secret').trim());
      expect(signature).toBe(signer.update(`${header}.${claims}`).digest('base64url'));
    });

    await expect(panel.page.getByText('cannot be read')).toHaveCount(0);
  });

  test(`all that ${release.version} exported is taken back`, async ({ home, world, launch, openPanel }) => {
    const browser = await launch({ args: world.args });
    const panel = await openPanel(browser, 'settings');
    await panel.upload('Import…', release.text('exports/settings.json'));
    await expect(panel.view).toContainText('Imported the settings');
    expect(JSON.parse(await panel.download('Export'))).toEqual(exported('settings'));

    await allowUserScripts(browser);
    await panel.go('Scripts');
    await panel.upload('Install or import a file', release.text('exports/userscripts.json'));
    for (const count of [1, 2]) {
      await panel.button('Install').click();
      await eventually(() => new Scripts(home).list()).toHaveLength(count);
    }
    await browser.open(SHOP.origin);
    expect((await (await home.connect()).run(SHOP, 'note')).text).toBe('Grüß dich: Water the fern');
    expect(await home.cli('replay', release.path('exports/replay.json'))).toMatchObject({ code: 0 });
  });
}
