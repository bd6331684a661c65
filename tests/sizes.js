// What a release's parts weigh. The quick loop's builds are not optimised, so this is no browser test.
import assert from 'node:assert';
import { readFileSync, statSync } from 'node:fs';
import { MOST_KILOBYTES, downloadKilobytes } from './sdk/package.js';
import { built } from './support/paths.js';

const bytes = (files) => files.reduce((sum, file) => sum + statSync(built(`chrome/${file}`)).size, 0);

assert(downloadKilobytes() <= MOST_KILOBYTES, `The SDK is ${downloadKilobytes()} KB gzipped.`);

const { content_scripts: scripts } = JSON.parse(readFileSync(built('chrome/manifest.json')));
const everywhere = bytes(scripts.filter(({ matches }) => matches.includes('<all_urls>')).flatMap(({ js }) => js));
assert(everywhere > 0 && everywhere <= 4000, `Every frame loads ${everywhere} bytes.`);
