// Whatever befalls a page, the agent hears that its call ran, did not run, or has an unknown outcome.
import { eventually, expect, test } from '../support/fixtures.js';

const kindOf = (result) => result._meta['tabmux/error'] ?? (result.isError ? 'error' : 'success');

/** Each tool places an order, and tells in its own way of a request that failed. */
function shop() {
  const order = () => fetch('/order', { method: 'POST' });
  const tools = {
    throws: order,
    wraps: () => order().catch(() => Promise.reject(new Error('The order was not placed'))),
    flags: () => order().catch(() => ({ isError: true, content: [{ type: 'text', text: 'No order' }] })),
    shrugs: () => order().catch(() => {}),
    leaves: () => (location.assign('/elsewhere'), 'Left'),
  };
  for (const [name, execute] of Object.entries(tools))
    document.modelContext.registerTool({ name, description: 'A tool', execute });
}

/** Takes orders and never answers, so that only the test ends them. */
function takeOrders(site) {
  const orders = [];
  site.route('/order', (request, response) => orders.push({ url: request.url, response }));
  site.page(undefined, { path: '/elsewhere' });
  return orders;
}

const DEPARTURES = {
  'the user reloads': ({ page }) => page.reload(),
  'the user goes elsewhere': ({ page, site }) => page.goto(`${site.origin}/elsewhere`),
  'a script reloads': ({ page }) => page.evaluate(() => void setTimeout(() => location.reload())),
  'another tool navigates': async ({ agent, site }) => expect(kindOf(await agent.run(site, 'leaves'))).toBe('success'),
  'the tab closes': ({ page }) => page.close(),
};

for (const [cause, depart] of Object.entries(DEPARTURES)) {
  test(`a write that was under way is of unknown outcome when ${cause}`, async ({ chrome, agent, site }) => {
    const orders = takeOrders(site);
    const page = await chrome.open(site.page(shop));
    const calls = ['throws', 'wraps', 'flags', 'shrugs'].map((name) => agent.run(site, name));
    await eventually(() => orders.length).toBe(calls.length);
    await depart({ page, site, agent });
    expect((await Promise.all(calls)).map(kindOf)).toEqual(calls.map(() => 'outcomeUnknown'));
  });
}

test('so is one that begins while the next page is loading', async ({ chrome, agent, site }) => {
  const [orders, loads] = [takeOrders(site), []];
  site.route('/slow', (_, response) => loads.push(response));
  const page = await chrome.open(site.page(shop, { body: '<script>onpagehide = () => {}</script>' }));
  await agent.tool(site, 'wraps');
  await page.evaluate(() => void setTimeout(() => location.assign('/slow')));
  await eventually(() => loads.length).toBe(1);
  const calls = ['wraps', 'flags', 'shrugs'].map((name) => agent.run(site, name));
  await eventually(() => orders.length).toBe(calls.length);
  loads[0].end('Next');
  expect((await Promise.all(calls)).map(kindOf)).toEqual(calls.map(() => 'outcomeUnknown'));
});

test('so is one whose request is stopped, though the page stays', async ({ chrome, agent, site }) => {
  const orders = takeOrders(site);
  const page = await chrome.open(site.page(shop));
  const call = agent.run(site, 'throws');
  await eventually(() => orders.length).toBe(1);
  await page.evaluate(() => window.stop());
  expect(kindOf(await call)).toBe('outcomeUnknown');
});

test("an error that comes with the tool's own navigation stays its error", async ({ chrome, agent, site }) => {
  takeOrders(site);
  const refuse = () => {
    const execute = async () => {
      await fetch('/elsewhere');
      location.assign('/elsewhere');
      throw new Error('Sign in first');
    };
    document.modelContext.registerTool({ name: 'refuses', description: 'A tool', execute });
  };
  await chrome.open(site.page(refuse));
  const result = await agent.run(site, 'refuses');
  expect([kindOf(result), result.text]).toEqual(['threw', expect.stringMatching(/Sign in first.*elsewhere/s)]);
});

const form = (attributes, inside = '<input name="guest">') =>
  `<form toolname="reserve" tooldescription="Reserves" toolautosubmit action="/thanks" ${attributes}>${inside}<button>Go</button></form>`;

const SUBMISSIONS = {
  'by the browser': form(''),
  'by submit()': form('onsubmit="event.preventDefault(); this.submit()"'),
  'by submit() after a check': form(`onsubmit="event.preventDefault(); fetch('/check').then(() => this.submit())"`),
  'by a new address': form(`onsubmit="event.preventDefault(); location = '/thanks?guest=' + this.guest.value"`),
};

for (const [way, body] of Object.entries(SUBMISSIONS)) {
  test(`a form that is sent ${way} is a success`, async ({ chrome, agent, site }) => {
    const received = [];
    site.route('/thanks', (request, response) => (received.push(request.url), response.end('Thanks')));
    await chrome.open(site.page(undefined, { body }));
    const result = await agent.run(site, 'reserve', { guest: 'Sam' });
    expect([kindOf(result), result.text]).toEqual(['success', expect.stringContaining('/thanks?guest=Sam')]);
    expect(received).toEqual(['/thanks?guest=Sam']);
  });
}

test('a form that submits itself on a change is sent once, and whole', async ({ chrome, agent, site }) => {
  const received = [];
  site.route('/thanks', (request, response) => (received.push(request.url), response.end('Thanks')));
  const inside = ['submit', 'requestSubmit'].map(
    (way) => `<input type="checkbox" name="by-${way}" onchange="form.${way}()">`,
  );
  await chrome.open(site.page(undefined, { body: form('', `${inside.join('')}<input name="guest">`) }));
  await agent.run(site, 'reserve', { 'by-submit': true, 'by-requestSubmit': true, guest: 'Sam' });
  expect(received).toEqual(['/thanks?by-submit=on&by-requestSubmit=on&guest=Sam']);
});

const DOUBTS = {
  'its script keeps it': [`onsubmit="event.preventDefault(); fetch('/thanks')"`, () => {}],
  'its server hangs up': ['method="post"', ({ response }) => response.destroy()],
  'another navigation overtakes it': [
    `method="post" onsubmit="(window.channel = new BroadcastChannel('go')).onmessage = () => location.reload()"`,
    ({ neighbour }) => neighbour.evaluate(() => new BroadcastChannel('go').postMessage(1)),
  ],
  'the tab closes before its answer': ['method="post"', ({ page }) => page.close()],
};

for (const [cause, [attributes, interfere]] of Object.entries(DOUBTS)) {
  test(`a form is of unknown outcome when ${cause}`, async ({ chrome, agent, site }) => {
    const neighbour = await chrome.open(site.page(undefined, { path: '/neighbour' }));
    const page = await chrome.open(site.page(undefined, { body: form(attributes) }));
    site.route('/thanks', (_, response) => interfere({ page, response, neighbour }));
    expect(kindOf(await agent.run(site, 'reserve', { guest: 'Sam' }))).toBe('outcomeUnknown');
  });
}

test('of several calls that send one form at once, only those that the server got are a success', async ({
  chrome,
  agent,
  site,
}) => {
  const received = [];
  const url = site.page(undefined, { body: form('') });
  site.route(
    '/thanks',
    (request, response) => (received.push(request.url), response.writeHead(303, { location: url }).end()),
  );
  await chrome.open(url);
  const { name } = await agent.tool(site, 'reserve');
  const guests = ['Ann', 'Ben', 'Cy'];
  const results = await Promise.all(guests.map((guest) => agent.call(name, { guest })));
  guests.forEach((guest, index) => {
    const truths = ['outcomeUnknown', ...(received.includes(`/thanks?guest=${guest}`) ? ['success'] : [])];
    expect(truths, guest).toContain(kindOf(results[index]));
  });
});

test('a form is no success if the browser ignores it for a page that the user asked for', async ({
  chrome,
  agent,
  site,
}) => {
  const [loads, received] = [[], []];
  site.route('/slow', (_, response) => loads.push(response));
  site.route('/thanks', (request, response) => (received.push(request.url), response.end('Thanks')));
  const submits = new Promise((resolve) => site.route('/submits', (_, response) => resolve(response.end())));
  const page = await chrome.open(site.page(undefined, { body: form(`onsubmit="navigator.sendBeacon('/submits')"`) }));
  await agent.tool(site, 'reserve');
  const leaving = page.goto(`${site.origin}/slow`).catch(() => {});
  await eventually(() => loads.length).toBe(1);
  const call = agent.run(site, 'reserve', { guest: 'Sam' });
  await submits;
  loads[0].end('Next');
  await leaving;
  expect(kindOf(await call), `the server got ${received.length}`).toBe('outcomeUnknown');
});

test('a value that its control cannot hold is refused, and nothing is sent', async ({ chrome, agent, site }) => {
  const controls = `<input name="day" type="date"><input name="at" type="datetime-local"><input name="guest">
    <input name="level" type="range" min="1" max="9" step="2">`;
  const page = await chrome.open(site.page(undefined, { body: form('onsubmit="window.sent = true"', controls) }));
  for (const [input, spelling] of [
    [{ day: '05/04/2031' }, /"day".*YYYY-MM-DD/],
    [{ day: '2031-05-04T00:00:00Z' }, /"day".*YYYY-MM-DD/],
    [{ day: '2031-02-30' }, /"day".*YYYY-MM-DD/],
    [{ at: '2031-13-04T10:00' }, /"at"/],
    [{ guest: 'Sam\nAda' }, /"guest".*one line/],
    [{ level: 4 }, /"level"/],
  ]) {
    const result = await agent.run(site, 'reserve', { guest: 'Sam', ...input });
    expect([kindOf(result), result.text]).toEqual(['invalidArguments', expect.stringMatching(spelling)]);
  }
  expect(await page.evaluate(() => [window.sent ?? false, document.forms[0].guest.value])).toEqual([false, '']);
});
