import { startSdkDemo } from '../../examples/sdk/server.js';
import { expect, test as base } from './fixtures.js';

const test = base.extend({
  demo: async ({}, use) => {
    const demo = await startSdkDemo();
    await use(demo.url);
    demo.stop();
  },
});

test('the demo page exercises the proxy, events and the MCP client under a strict CSP', async ({ plain, demo }) => {
  const page = await plain.open(`${demo}?workerUrl=/wrong.js`);
  const shown = {
    'load-status': 'Ready',
    'worker-kind': 'shared',
    connection: /^connected$/,
    attempts: /wrong.js: the server answered HTTP 404/,
  };
  for (const [id, text] of Object.entries(shown)) await expect(page.locator(`#${id}`)).toHaveText(text);
  const steps = [
    ['call-through-proxy', 'banner', 'Set through the proxy'],
    ['list-proxy-tools', 'proxy-tools', 'set_banner: Shows'],
    ['list-tools', 'almanac', 'when_to_sow: '],
    ['call-tool', 'almanac', 'Sow moonbeans in March.'],
    ['read-resource', 'almanac', 'June: thunder radish'],
    ['get-prompt', 'almanac', 'Plan a bed'],
    ['show-events', 'events', 'click / Get a prompt'],
  ];
  for (const [button, output, text] of steps) {
    await page.click(`#${button}`);
    await expect(page.locator(`#${output}`)).toContainText(text);
  }
});

test('the demo page names a blocking CSP and file://', async ({ plain, demo }) => {
  const causes = [
    [`${demo}?csp=strict`, /SharedWorker.*Content Security Policy.*ServiceWorker.*Content Security Policy/s],
    [new URL('../../examples/sdk/index.html', import.meta.url).href, /opened from file:\/\//],
  ];
  for (const [url, cause] of causes) await expect((await plain.open(url)).locator('#load-status')).toHaveText(cause);
});
