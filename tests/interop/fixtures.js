import { test as base } from '../control/fixtures.js';

export { expect, step } from '../control/fixtures.js';

/** With a fresh `app` of this kind for each test. */
export const withApp = (test, Kind) =>
  test.extend({
    app: async ({}, use) => {
      const app = await Kind.start();
      await use(app);
      await app.stop();
    },
  });

export const testWith = (Kind) => withApp(base, Kind);
