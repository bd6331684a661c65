import { userscript } from '../userscripts/support.js';
import { expect, RELEASES, test } from './releases.js';

const [release] = RELEASES;
const settings = release.text('exports/settings.json');
const edited = (change) => {
  const file = JSON.parse(settings);
  change(file, file.sites[0]);
  return JSON.stringify(file);
};

test('a wrong or mistyped settings file changes nothing, and says why', async ({ launch, openPanel }) => {
  const panel = await openPanel(await launch(), 'settings');
  await panel.upload('Import…', settings);
  await expect(panel.view).toContainText('Imported the settings');
  const before = await panel.download('Export');
  const wrong = [
    [release.text('exports/calls.json'), 'no `settings` or `sites`'],
    [release.text('exports/replay.json'), 'no `settings` or `sites`'],
    [release.text('exports/userscripts.json'), 'no `settings` or `sites`'],
    ['[]', 'no `settings` or `sites`'],
    [settings.replace('"rule"', '"rules"'), 'sites.0.rules'],
    [settings.replace('"toolRules"', '"toolrules"'), 'sites.0.toolrules'],
    [settings.replace('"theme"', '"theem"'), 'settings.theem'],
    [settings.replace('"sites"', '"site"'), 'field as `site`'],
    [settings.replace('"block"', '"blocked"'), 'unknown variant `blocked`'],
    [settings.replace('"rule": "block",', '"rule": "block", "rule": "allow",'), '`rule` twice'],
    [edited((_, site) => delete site.rule), 'missing field `rule`'],
    [edited((_, site) => (site.origin = '*.localhost')), 'is not a site'],
    [edited((file, site) => file.sites.push({ ...site, rule: 'allow' })), 'twice'],
    [edited((file) => delete file.version), '"version": 1'],
    [edited((file, site) => ((site.rule = 'allow'), (file.settings.callTimeoutSeconds = 0))), 'from 1 to 3600'],
  ];
  for (const [index, [text, cause]] of wrong.entries()) {
    await panel.upload('Import…', text, `wrong-${index}.json`);
    await expect(panel.view).toContainText(cause);
    expect(await panel.download('Export'), cause).toBe(before);
  }

  await panel.upload('Import…', '\uFEFF// Only this\r\n{"version": 1, "settings": {"theme": "Light",},}\r\n');
  await expect(panel.view).toContainText('Imported the settings');
  expect(await panel.download('Export')).toBe(before.replace('"dark"', '"light"'));
});

test('one mistake in a file of userscripts imports none of them', async ({ chrome, openPanel }) => {
  const panel = await openPanel(chrome, 'scripts');
  const whole = { source: userscript('Whole', ['@match http://a.test/*'], '') };
  for (const [userscripts, cause] of [
    [[whole, { ...whole, disable: true }], 'userscripts.1.disable'],
    [[whole, { source: 'alert(1)' }], 'not a userscript'],
  ]) {
    await panel.upload('Install or import a file', JSON.stringify({ version: 1, userscripts }));
    await expect(panel.view).toContainText(cause);
    await expect(panel.view).toContainText('Nothing was imported');
    await expect(panel.button('Install')).toBeHidden();
  }
});
