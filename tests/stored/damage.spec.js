import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Scripts } from '../userscripts/support.js';
import { eventually, expect, RELEASES, test } from './releases.js';
import { ADMIN, BANK, SHOP } from './world.js';

const [release] = RELEASES;
const recordsOf = (dump, database) => dump[database].stores.records.records;
const rules = async (home) => {
  const { stdout } = await home.cli('sites', '--json');
  return stdout && Object.fromEntries(JSON.parse(stdout).map(({ origin, rule }) => [origin, rule]));
};

test('a damaged site record blocks that site alone, and is reported', async ({ home, upgrade, openPanel }) => {
  const damages = {
    'http://cut.localhost': (text) => text.slice(0, 30),
    'http://misspelt.localhost': (text) => text.replace('"rule"', '"rlue"'),
    'http://moved.localhost': (text) => text.replace('moved', 'other'),
    'http://newer.localhost': (text) => `7 ${text}`,
    'http://object.localhost': (text) => JSON.parse(text),
  };
  const browser = await upgrade(release, (dump) => {
    const sites = recordsOf(dump, 'sites');
    for (const [origin, damage] of Object.entries(damages))
      sites[origin] = damage(sites[ADMIN.origin].replace(ADMIN.origin, origin));
  });
  const blocked = Object.fromEntries(Object.keys(damages).map((origin) => [origin, 'block']));
  await eventually(() => rules(home)).toMatchObject({ ...blocked, [SHOP.origin]: 'allow', [BANK.origin]: 'ask' });
  const { stdout } = await home.cli('doctor');
  for (const origin of Object.keys(damages)) expect(stdout).toContain(`The record of ${origin} cannot be read`);

  const panel = await openPanel(browser, 'settings');
  await expect(panel.view.getByRole('spinbutton')).toHaveValue('90');
  const report = panel.page.getByText('The record of http://cut.localhost cannot be read');
  await expect(report).toBeVisible();
  await home.cli('sites', 'ask', 'http://cut.localhost');
  await expect(report).toBeHidden();
});

test('damage in any other store costs that record alone', async ({ home, upgrade, openPanel }) => {
  const browser = await upgrade(release, (dump) => {
    const cut = (database, mark) => {
      const records = recordsOf(dump, database);
      const key = Object.keys(records).find((each) => records[each].includes(mark));
      records[key] = records[key].slice(0, -3);
    };
    cut('settings', 'theme');
    cut('userscripts', 'Resting');
    cut('call-log', 'Coffee');
    cut('chat-summaries', 'OpenAI');
    writeFileSync(join(home.dir, 'servers/switches.json'), '{"version":1,"on":{"archive":"of');
  });
  await eventually(() => rules(home)).toMatchObject({ [SHOP.origin]: 'allow', [ADMIN.origin]: 'block' });
  expect(await new Scripts(home).list()).toMatchObject([{ name: 'Notes' }]);

  const panel = await openPanel(browser, 'calls');
  await expect(panel.rows.filter({ hasText: 'refund' })).toHaveCount(1);
  for (const subject of ['The setting "settings"', 'The userscript', 'A part of the call log'])
    await expect(panel.page.getByText(new RegExp(`^${subject}.* cannot be read`))).toBeVisible();
  for (const left of [2, 1, 0]) {
    await panel.button('Delete it').first().click();
    await expect(panel.button('Delete it')).toHaveCount(left);
  }

  await panel.go('Servers');
  await expect(panel.field('archive', 'group')).toContainText('switch cannot be read');
  await panel.go('Chat');
  await panel.button('Conversations').click();
  await expect(panel.view.getByRole('button', { name: /^Buy milk with/ })).toHaveCount(2);
});
