// What needs the user: the browser's switch, and a click for a script from the command line.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXTENSION } from '../support/paths.js';
import { allowUserScripts, eventually, expect, matching, offering, reviewOf, test, userscript } from './support.js';

test('a script waits for the switch, and outlives a restart and an update', async ({
  home,
  launch,
  site,
  ownScripts,
}) => {
  const extension = join(home.dir, 'extension');
  cpSync(EXTENSION, extension, { recursive: true });
  const browser = await launch({ extension });
  const agent = await home.connect();
  await allowUserScripts(browser, false);
  const header = [matching(site), '@grant GM_getValue', '@grant GM_setValue'];
  const counter = userscript(
    'Counter',
    header,
    offering('count', "(await GM.setValue('n', GM_getValue('n', 0) + 1), GM_getValue('n'))"),
  );
  expect(await ownScripts.tryAdd(counter)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"Allow user scripts"'),
  });
  const panel = await browser.openPanel('scripts');
  await expect(panel.getByText('turn on "Allow user scripts"')).toBeVisible();
  await browser.open(site.page());
  await allowUserScripts(browser);
  expect((await agent.run(site, 'count')).text).toBe('1');
  await expect(panel.getByText('turn on "Allow user scripts"')).toBeHidden();

  const restart = async (running) => {
    await running.close();
    await eventually(() => agent.names(site)).toEqual([]);
    const restarted = await launch({ extension, profile: browser.profile });
    await restarted.open(site.page());
    return restarted;
  };
  const restarted = await restart(browser);
  expect((await agent.run(site, 'count')).text).toBe('2');

  // The browser does this when it updates an extension from the store.
  await (await restarted.openPanel()).evaluate(() => chrome.userScripts.unregister());
  const manifest = join(extension, 'manifest.json');
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest)), version: '999' }));
  await restart(restarted);
  expect((await agent.run(site, 'count')).text).toBe('3');
});

test('from the command line, a script that reaches beyond this machine needs a click', async ({
  launch,
  site,
  newSite,
  ownScripts: scripts,
}) => {
  const browser = await launch({ trustCli: false });
  await allowUserScripts(browser);
  const remote = await newSite({ remote: true });
  const versions = async () => (await scripts.list()).map(({ name, version }) => `${name} ${version}`);
  const version = (number, ...header) => userscript('Remote', [`@version ${number}`, ...header], '');
  const asked = async (start) => {
    const review = await reviewOf(browser, start);
    await expect(review.window.getByText('A command on this computer')).toBeVisible();
    return review;
  };

  await test.step('one for loopback does not', () =>
    scripts.add(userscript('Local', ['@version 1', matching(site)], '')));

  await test.step('a refusal or a closed window installs nothing', async () => {
    const refused = await asked(() => scripts.tryAdd(version(1, matching(remote))));
    await refused.click('Cancel');
    expect(await refused.started).toMatchObject({ code: 1, stderr: expect.stringContaining('not approved') });
    const closed = await asked(() =>
      scripts.tryAdd(version(1, matching(site), '@grant GM_xmlhttpRequest', '@connect a.test')),
    );
    await closed.window.close();
    expect(await closed.started).toMatchObject({ code: 1 });
    expect(await versions()).toEqual(['Local 1']);
  });

  await test.step('trusted saves need no click until one asks for more', async () => {
    const { started: watcher, click } = await asked(() => scripts.watch(version(1, matching(remote))));
    await click('Install and trust later saves');
    await eventually(versions).toContain('Remote 1');
    watcher.save(version(2, matching(remote)));
    await eventually(versions).toContain('Remote 2');
    const { window } = await asked(() => watcher.save(version(3, '@match *://*/*')));
    await Promise.all([window.waitForEvent('close'), watcher.stop()]);
    expect(await versions()).toContain('Remote 2');
  });

  await test.step("so does a loopback script that would inherit such a script's values", async () => {
    const { started, click } = await asked(() => scripts.tryAdd(version(4, matching(site))));
    await click('Install');
    expect(await started).toMatchObject({ code: 0 });
  });
});
