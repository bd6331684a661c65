// What an extension costs the browser. Only Tabmux and the floor have one.

import { Bridge } from '../bridges/bridge.js';
import { atMost } from '../table.js';
import { forEach, interleave, mapValues, median, until } from '../timing.js';

const withExtension = (bridges) => bridges.filter((bridge) => bridge.hasExtension);

/** In an extension page. The worker speaks first on a port, once it is ready. */
function timeToFirstMessage() {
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
      targets: [atMost(100)],
    },
  ];
}

class NoBridge extends Bridge {
  name = 'none';

  prepare() {
    return {};
  }
}

/** Content scripts run between a document's first byte and its own first script. */
const EMPTY_PAGE = `<!doctype html><script>
  const delay = performance.now() - performance.getEntriesByType('navigation')[0].responseStart;
  addEventListener('load', () => (window.measured = { delay, search: location.search }));
</script>`;
/** These give the page a clock that ticks in microseconds. */
const ISOLATED = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
  'cache-control': 'no-store',
};

export async function page(all, { quick }) {
  const plain = new NoBridge();
  try {
    await plain.start();
    const bridges = [...withExtension(all), plain];
    const urls = await forEach(bridges, ({ site }) => site.file('/empty', 'text/html', EMPTY_PAGE, ISOLATED));
    const tabs = await forEach(bridges, ({ name, browser }) => browser.open(urls[name]));
    const samples = await interleave(bridges, quick ? 5 : 61, async ({ name }, round) => {
      await tabs[name].send('Page.navigate', { url: `${urls[name]}?${round}` });
      const read = () => tabs[name].run((search) => window.measured?.search === search && window.measured, `?${round}`);
      return (await until(() => read().catch(() => false), 'the page loads')).delay;
    });
    await forEach(bridges, ({ name }) => tabs[name].close());
    const { none, ...delays } = mapValues(samples, median);
    return [
      {
        measure: 'Added to a page with no tools',
        unit: 'ms',
        values: mapValues(delays, (delay) => delay - none),
        targets: [atMost(1)],
      },
    ];
  } finally {
    await plain.stop();
  }
}
