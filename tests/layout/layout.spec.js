// Holds the code to "May use" in docs/architecture.md.

import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { expect, test } from '@playwright/test';
import { fromRoot } from '../support/paths.js';

const read = (path) => readFileSync(fromRoot(path), 'utf8');
const filesIn = (folder, ending) =>
  readdirSync(fromRoot(folder), { recursive: true }).filter((path) => path.endsWith(ending));

test('each crate uses just the crates that the manual lists', () => {
  const metadata = execFileSync('cargo', ['metadata', '--no-deps', '--offline', '--format-version=1']);
  const rows = read('docs/architecture.md').matchAll(/^\| `([\w/-]+)` \|.*\|(.*)\|$/gm);
  const listed = new Map([...rows].map(([, folder, uses]) => [folder, uses.match(/(?<=`)\w+(?=`)/g) ?? []]));
  for (const { manifest_path: manifest, dependencies } of JSON.parse(metadata).packages) {
    const folder = relative(fromRoot(''), dirname(manifest));
    const used = dependencies.filter(({ kind }) => kind === null).map(({ name }) => name);
    const ours = used.filter((name) => /^tabmux-(?!protocol)/.test(name)).map((name) => name.replace('tabmux-', ''));
    if (folder.startsWith('crates/')) expect([...listed.keys()]).toContain(folder);
    expect(ours.toSorted(), folder).toEqual((listed.get(folder) ?? []).toSorted());
    if (folder.startsWith('crates/pure/')) expect(used.join(), folder).not.toMatch(/tokio|wasm-bindgen|-sys/);
  }
});

test('the modules of the service worker import each other in no circle', () => {
  const files = filesIn('background/src', '.rs').filter((file) => file !== 'lib.rs');
  const moduleOf = (file) => /\w+/.exec(file)[0];
  const uses = new Map(files.map((file) => [moduleOf(file), new Set()]));
  for (const file of files) {
    const paths = read(`background/src/${file}`).match(/\bcrate::(\{[^;]*|\w+)/g) ?? [];
    const named = paths.flatMap((path) => path.match(/(?<=crate::|[{,]\s*)\w+/g));
    for (const name of named) if (uses.has(name) && name !== moduleOf(file)) uses.get(moduleOf(file)).add(name);
  }
  expect(uses.get('worker')).toContain('inbox');
  const findLeaf = () => [...uses].find(([, used]) => [...used].every((name) => !uses.has(name)));
  for (let leaf = findLeaf(); leaf; leaf = findLeaf()) uses.delete(leaf[0]);
  expect(uses).toEqual(new Map());
});

test('page scripts import nothing of the SDK', () => {
  const importers = filesIn('content', '.ts').filter((file) => /from '[./]*\/sdk\//.test(read(`content/${file}`)));
  expect(importers).toEqual([]);
});
