import { mkdirSync, readFileSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { BINARY, EXTENSION, EXTENSION_ID } from '../support/paths.js';

const MANIFEST = 'dev.tabmux.host.json';
const manifests = (home) =>
  readdirSync(home.dir, { recursive: true })
    .filter((path) => path.endsWith(MANIFEST))
    .sort();
const read = (home, path) => JSON.parse(readFileSync(join(home.dir, path), 'utf8'));

/** A user whose only browsers are those with these folders. */
async function userWith(newHome, folders) {
  const home = await newHome({ tabmuxHome: false });
  home.env.PATH = home.dir;
  for (const folder of folders) mkdirSync(join(home.dir, folder), { recursive: true });
  return home;
}

test('install registers with the browsers found, and with no other', async ({ newHome }) => {
  const home = await userWith(newHome, ['.config/BraveSoftware/Brave-Browser']);
  expect(await home.cli('install')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(realpathSync(EXTENSION)),
  });
  const path = `.config/BraveSoftware/Brave-Browser/NativeMessagingHosts/${MANIFEST}`;
  expect(manifests(home)).toEqual([path]);
  expect(read(home, path)).toMatchObject({
    path: realpathSync(BINARY),
    allowed_origins: [`chrome-extension://${EXTENSION_ID}/`],
  });
});

test('uninstall removes what install wrote for all six', async ({ newHome }) => {
  const chromiums = ['BraveSoftware/Brave-Browser', 'chromium', 'google-chrome', 'microsoft-edge', 'vivaldi'].map(
    (name) => `.config/${name}`,
  );
  const home = await userWith(newHome, [...chromiums, '.mozilla']);
  await home.cli('install');
  const firefox = `.mozilla/native-messaging-hosts/${MANIFEST}`;
  expect(manifests(home)).toEqual([
    ...chromiums.map((folder) => `${folder}/NativeMessagingHosts/${MANIFEST}`),
    firefox,
  ]);
  expect(read(home, firefox).allowed_extensions).toEqual(['tabmux@tabmux.dev']);

  expect(await home.cli('uninstall')).toMatchObject({ code: 0 });
  expect(manifests(home)).toEqual([]);
});

test('with no browser found, install says how to name one, and then touches nothing else', async ({ newHome }) => {
  const home = await userWith(newHome, []);
  expect(await home.cli('install')).toMatchObject({ code: 1, stderr: expect.stringContaining('--user-data-dir') });
  await home.cli('install', '--user-data-dir', join(home.dir, 'my profile'));
  expect(readdirSync(home.dir)).toEqual(['my profile']);
  expect(manifests(home)).toEqual([`my profile/NativeMessagingHosts/${MANIFEST}`]);
});
