import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { built, fromRoot } from '../support/paths.js';
import { oneTool } from '../support/toolbox.js';

const run = (program, args, options) => execFileSync(program, args, { encoding: 'utf8', ...options });
const archive = (end) => built(`release/${readdirSync(built('release')).find((name) => name.endsWith(end))}`);

test.beforeAll(() => {
  test.setTimeout(300_000);
  // Not through cargo, which would wait for the lints that run beside these tests.
  run(fromRoot('target/debug/xtask'), ['package', '--no-build'], { cwd: fromRoot('') });
});

test('the host archive works outside the checkout, from install to a call', async ({ home, launch, site }) => {
  const [folder, profile] = ['My Tools', 'profile'].map((name) => join(realpathSync(home.dir), name));
  mkdirSync(folder);
  run('tar', ['-xzf', archive('.tar.gz'), '--strip-components=1', '-C', folder]);
  const printed = run(join(folder, 'tabmux'), ['install', '--user-data-dir', profile], { env: home.env });
  const extension = printed.match(/pick:\n +(.+)/)[1];
  expect(extension).toBe(join(folder, 'chrome'));

  const browser = await launch({ profile, extension, installHost: false });
  await browser.open(site.page(oneTool, { data: 'hello' }));
  expect((await (await home.connect()).run(site, 'hello')).text).toBe('hello');
});

test('each archive has the licences, and the store zips have a manifest and icons', () => {
  const zips = ['chrome.zip', 'firefox.zip'].map((end) => run('python3', ['-m', 'zipfile', '--list', archive(end)]));
  const tarballs = ['.tar.gz', '.tgz'].map((end) => run('tar', ['-tzf', archive(end)]));
  for (const listing of zips) for (const file of [/^manifest\.json/m, /^icon-128\.png/m]) expect(listing).toMatch(file);
  for (const listing of [...zips, ...tarballs])
    for (const file of ['LICENSE-MIT', 'LICENSE-APACHE', 'THIRD']) expect(listing).toContain(file);
});
