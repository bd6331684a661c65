import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { fromRoot } from '../support/paths.js';

const read = (path) => readFileSync(fromRoot(path), 'utf8');

test("actionlint accepts the example workflow and the project's own", () => {
  const own = readdirSync(fromRoot('.github/workflows')).map((name) => read(`.github/workflows/${name}`));
  for (const input of [read('examples/github-actions.yml'), ...own]) {
    const linted = spawnSync(fromRoot('target/interop/actionlint/bin/actionlint'), ['-'], { input, encoding: 'utf8' });
    expect([linted.status, linted.stdout]).toEqual([0, '']);
  }
});
