// Draws sidebar/static/icon-*.png from icon.svg: CHROMIUM=… node sidebar/art/icons.js

import { readFileSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { CHROMIUM } from '../../tests/support/browser.js';
import { fromRoot } from '../../tests/support/paths.js';

const browser = await chromium.launch({ executablePath: CHROMIUM });
const page = await browser.newPage();
await page.setContent(`<body style="margin: 0">${readFileSync(fromRoot('sidebar/art/icon.svg'), 'utf8')}`);
for (const size of [16, 32, 48, 128]) {
  await page.setViewportSize({ width: size, height: size });
  await page.screenshot({ path: fromRoot(`sidebar/static/icon-${size}.png`), omitBackground: true });
}
await browser.close();
