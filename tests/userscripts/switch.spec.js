// The browser's "Allow user scripts" switch, moved while tabs are open.
import { allowUserScripts, eventually, expect, matching, offering, test, userscript } from './support.js';

test('scripts start in open tabs whenever the switch goes on, and end while it is off', async ({
  home,
  launch,
  site,
  newSite,
  ownScripts: scripts,
}) => {
  const browser = await launch();
  const agent = await home.connect();
  const later = await newSite();
  await allowUserScripts(browser, false);
  const script = (name, grant) =>
    userscript(name, [matching(site), matching(later), `@grant ${grant}`], offering(name));
  for (const [name, grant] of Object.entries({ plain: 'none', granted: 'GM_getValue', deleted: 'none' })) {
    expect((await scripts.tryAdd(script(name, grant))).stderr).toContain('is stored');
  }
  const doctor = () => home.cli('doctor', '--user-data-dir', browser.profile);
  expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringMatching(/Fix: .*Allow user scripts/) });
  await browser.open(site.page());
  await allowUserScripts(browser);
  await eventually(() => agent.names(site)).toEqual(['deleted', 'granted', 'plain']);
  expect(await doctor()).toMatchObject({ code: 0, stdout: expect.stringContaining('runs 3 userscripts') });

  await allowUserScripts(browser, false);
  await home.cli('script', 'remove', 'deleted');
  await eventually(() => agent.names(site)).not.toContain('deleted');

  await browser.open(later.page());
  await allowUserScripts(browser);
  await eventually(() => agent.names(later)).toEqual(['granted', 'plain']);
});
