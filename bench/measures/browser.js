// What an extension costs the browser. Only Tabmux and the floor have one.

import { atMost, atMostTimes, floor } from '../table.js';
import { forEach, interleave, mapValues, median, until } from '../timing.js';

const withExtension = (bridges) => bridges.filter((bridge) => bridge.hasExtension);

/** In an extension page. The worker speaks first on a port, once it is ready. */
export function timeToFirstMessage() {
  const start = performance.now();
  const port = chrome.runtime.connect({ name: 'panel' });
  return new Promise((resolve, reject) => {
    port.onDisconnect.addListener(() => reject(new Error('The worker closed the port')));
    port.onMessage.addListener(() => {
      resolve(performance.now() - start);
      port.disconnect();
    });
  });
}

export async function worker(all, { quick }) {
  const bridges = withExtension(all);
  const controls = await forEach(bridges, ({ browser }) => browser.openControl());
  const samples = await interleave(bridges, quick ? 2 : 9, async ({ name, browser }) => {
    await until(() => browser.hostId(), `${name} starts its host`);
    await browser.stopWorker(controls[name]);
    await until(() => !browser.hostId(), `${name}'s worker stops`);
    return controls[name].run(timeToFirstMessage);
  });
  await forEach(bridges, ({ name }) => controls[name].close());
  return [
    {
      measure: 'Cold start of the service worker',
      unit: 'ms',
      values: mapValues(samples, median),
      targets: [atMostTimes(2.5, floor)],
    },
  ];
}

/** Once loaded, its title says which load this is. */
const EMPTY_PAGE = `<!doctype html><script>addEventListener('load', () => (document.title = location.search))</script>`;

/** The processor time, in milliseconds, of each of the extension's scripts while `action` runs. */
async function scriptTimes(browser, action) {
  const events = [];
  browser.on('Tracing.dataCollected', ({ value }) => events.push(...value));
  await browser.send('Tracing.start', { traceConfig: { includedCategories: ['devtools.timeline'] } });
  await action();
  const complete = new Promise((resolve) => browser.on('Tracing.tracingComplete', resolve));
  await browser.send('Tracing.end');
  await complete;
  const isOurs = ({ name, args }) => name === 'EvaluateScript' && args.data?.url?.startsWith('chrome-extension:');
  return events.filter(isOurs).map(({ tdur }) => tdur / 1000);
}

export async function page(all, { quick }) {
  const loads = quick ? 5 : 31;
  const values = await forEach(withExtension(all), async ({ site, browser }) => {
    const url = site.file('/empty', 'text/html', EMPTY_PAGE, { 'cache-control': 'no-store' });
    const tab = await browser.open(url);
    const times = await scriptTimes(browser, async () => {
      for (let load = 0; load < loads; load++) {
        await tab.send('Page.navigate', { url: `${url}?${load}` });
        await until(() => tab.run((title) => document.title === title, `?${load}`).catch(() => false), 'it loads');
      }
    });
    await tab.close();
    if (times.length < loads) throw new Error(`The trace has only ${times.length} of its scripts`);
    return times.reduce((sum, time) => sum + time, 0) / loads;
  });
  return [{ measure: 'Scripts in a page with no tools', unit: 'ms', values, targets: [atMost(1)] }];
}
