import { defineConfig } from '@playwright/test';

export default defineConfig({
  testMatch: '*.interop.js',
  outputDir: '../../test-results',
  timeout: 180_000,
  expect: { timeout: 15_000 },
  workers: 1,
  reporter: 'list',
  projects: [
    { name: 'chromium' },
    { name: 'no-debugger', use: { withoutDebugger: true }, grepInvert: /@debugger|@client/ },
    { name: 'firefox', use: { firefox: true }, grepInvert: /@debugger|@client/ },
  ],
});
