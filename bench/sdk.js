// The page SDK against its targets. Run alone, it prints JSON.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import { MOST_KILOBYTES, downloadKilobytes, serveSdk } from '../tests/sdk/package.js';
import { Proxy } from '../tests/sdk/proxy.js';
import { Browser } from '../tests/support/browser.js';
import { Home } from '../tests/support/home.js';
import { built } from '../tests/support/paths.js';
import { Site } from '../tests/support/site.js';
import { SECRET, crowd, megabytes, tokenFor } from './crowd.js';

const PACKAGE = built('sdk');

function size() {
  return { measure: 'SDK download, gzipped', unit: 'KB', value: downloadKilobytes(), target: MOST_KILOBYTES };
}

/** In the page: the time for each event, from `storeEvent` to its commit. */
async function fill(count) {
  const [types, started] = [['navigation', 'click', 'input', 'custom'], performance.now()];
  for (let first = 0; first < count; first += 1000) {
    const event = (index) => ({
      type: types[index % 4],
      path: `/page/${index % 50}/`,
      element: 'button',
      elementText: `Button ${index}`,
    });
    await Promise.all(Array.from({ length: 1000 }, (_, index) => window.client.storeEvent(event(first + index))));
  }
  return (performance.now() - started) / count;
}

/** In the page: the median of 31 reads. */
async function read(filter) {
  const times = [];
  for (let run = 0; run < 31; run++) {
    const started = performance.now();
    const { length } = await window.client.getEvents(filter);
    times.push(performance.now() - started);
    if (length !== 100) throw new Error(`${JSON.stringify(filter)} found ${length} events`);
  }
  return times.sort((a, b) => a - b)[15];
}

/** The worker's JavaScript heap, with its buffers, and its WASM memory. */
async function workerMemory(browser) {
  const [port, path] = readFileSync(join(browser.profile, 'DevToolsActivePort'), 'utf8').split('\n');
  const devtools = new WebSocket(`ws://127.0.0.1:${port}${path}`);
  await once(devtools, 'open');
  let sessionId;
  const send = async (method, params) => {
    devtools.send(JSON.stringify({ id: 1, sessionId, method, params }));
    const reply = await new Promise((resolve) =>
      devtools.on('message', (data) => JSON.parse(data).id && resolve(JSON.parse(data))),
    );
    devtools.removeAllListeners('message');
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
    return reply.result;
  };
  const { targetId } = (await send('Target.getTargets')).targetInfos.find(({ type }) => type === 'shared_worker');
  ({ sessionId } = await send('Target.attachToTarget', { targetId, flatten: true }));
  const prototype = await send('Runtime.evaluate', { expression: 'WebAssembly.Memory.prototype' });
  const { objects } = await send('Runtime.queryObjects', { prototypeObjectId: prototype.result.objectId });
  const functionDeclaration = 'function () { return this[0].buffer.byteLength; }';
  const wasm = await send('Runtime.callFunctionOn', { objectId: objects.objectId, functionDeclaration });
  const heap = await send('Runtime.getHeapUsage');
  devtools.close();
  return (heap.totalSize + heap.embedderHeapUsedSize + heap.backingStorageSize + wasm.result.value) / 1e6;
}

async function inBrowser(home, proxy, count) {
  const site = await Site.start();
  const browser = await Browser.launch(home, {
    extension: null,
    installHost: false,
    args: ['--remote-debugging-port=0'],
  });
  try {
    const page = await browser.open(serveSdk(site, PACKAGE));
    const options = { backendWsUrl: proxy.wsUrl, token: tokenFor('visitor'), retention: { maxEvents: count } };
    await page.evaluate((given) => window.client.init(given).then((client) => client.getEvents()), options);
    await page.waitForFunction(() => window.client.getConnectionStatus().connected);
    const rows = [
      { measure: 'SDK worker, idle', unit: 'MB', value: await workerMemory(browser), target: 5 },
      { measure: 'Storing an event, batched', unit: 'ms', value: await page.evaluate(fill, count), target: 1 },
    ];
    for (const [index, filter] of Object.entries({ time: {}, type: { type: 'click' }, path: { path: '/page/7/' } })) {
      rows.push({
        measure: `Latest 100 of ${count.toLocaleString('en-US')} events by ${index}`,
        unit: 'ms',
        value: await page.evaluate(read, filter),
        target: 10,
      });
    }
    return rows;
  } finally {
    await browser.close();
    site.stop();
  }
}

export default async function measure({ quick = false } = {}) {
  const home = new Home();
  const proxy = await new Proxy(home, ['--jwt-secret', SECRET]).start();
  try {
    const [rows, count] = [await inBrowser(home, proxy, quick ? 5000 : 100_000), quick ? 500 : 10_000];
    const disperse = await crowd([proxy], count);
    const value = megabytes(proxy);
    disperse();
    return [
      size(),
      ...rows,
      { measure: `Proxy with ${count.toLocaleString('en-US')} workers, RSS`, unit: 'MB', value, target: 500 },
    ];
  } finally {
    await proxy.stop();
    await home.remove();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(JSON.stringify(await measure({ quick: process.argv.includes('--quick') }), null, 2));
}
