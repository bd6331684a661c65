import { spawnSync } from 'node:child_process';
import { expect, test } from '@playwright/test';
import { FIREFOX_EXTENSION } from '../support/firefox.js';

test('web-ext finds nothing wrong with the add-on', () => {
  // The first run downloads it.
  test.setTimeout(300_000);
  const command = [
    '--yes',
    '--prefer-offline',
    'web-ext@10.9.0',
    'lint',
    '--output=json',
    `--source-dir=${FIREFOX_EXTENSION}`,
  ];
  const { stdout, stderr } = spawnSync('npx', command, {
    encoding: 'utf8',
    env: { ...process.env, NO_UPDATE_NOTIFIER: '1' },
  });
  expect(stdout, stderr).toMatch(/^\{/);
  const { errors, warnings, notices } = JSON.parse(stdout);
  expect([...errors, ...warnings, ...notices]).toEqual([]);
});
