import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'tests',
  timeout: 90_000,
  expect: { timeout: 15_000 },
  workers: 2,
  reporter: 'list',
  forbidOnly: Boolean(process.env.CI),
  projects: [
    { name: 'chromium' },
    // Whatever touches a page runs again with the browser's own WebMCP switched on.
    {
      name: 'native',
      use: { native: true },
      testMatch: /tests\/(main|pages|lifecycle|userscripts)\/.*\.spec\.js/,
      testIgnore: /tests\/(userscripts\/(panel|trust|switch)|lifecycle\/host)\.spec\.js/,
    },
    {
      name: 'firefox',
      use: { firefox: true },
      testMatch: /tests\/((main|control\/pages)\/.*|recipes\/steps)\.spec\.js/,
      grepInvert: /@chromium|@debugger/,
    },
    {
      name: 'no-debugger',
      use: { withoutDebugger: true },
      testMatch: /tests\/(control\/pages\/.*|recipes\/steps)\.spec\.js/,
      grepInvert: /@debugger/,
    },
  ],
});
