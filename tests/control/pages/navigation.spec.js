import { expect, step, test } from '../fixtures.js';

test('one call spans navigations, slow ones too, with no wait written', async ({ show, site }) => {
  site.route('/slow', (_, response) => {
    const page = '<button onclick="location = `/end`">Go on</button>';
    setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).end(page), 700);
  });
  site.page(null, { path: '/end', body: '<h1>The end</h1>' });
  const tab = await show('<a href="/slow">Start</a><button onclick="say(`Wrong page`)">Go on</button>');
  expect(await tab.act(step('click', 'link "Start"'), step('click', 'button "Go on"'))).toBe(
    `Now at ${site.origin}/end "Test page"\nheading "The end"`,
  );
  expect(await tab.act(step('goto', undefined, 'slow?again'))).toContain('/slow?again');
  expect(await tab.act(step('back'))).toContain('heading "The end"');
  expect(await tab.act(step('close'))).toBe('The tab has closed.');
  expect((await tab.call('page_read')).text).toContain('list_tabs');
});

test("a single-page app's next view is in the answer, with the tools that it brings", async ({ show, site }) => {
  site.route('/orders.json', (_, response) => setTimeout(() => response.end('"3 orders"'), 400));
  const tab = await show('<a href="/orders">Orders</a><main>Welcome</main>', () => {
    onclick = async (event) => {
      event.preventDefault();
      history.pushState(null, '', '/orders');
      document.querySelector('main').textContent = await (await fetch('/orders.json')).json();
      document.modelContext.registerTool({ name: 'refund', description: 'Refunds an order.', execute: () => 'ok' });
    };
  });
  const answer = await tab.act(step('click', 'link "Orders"'));
  expect(answer).toMatch(/Now at .*\/orders "Test page"\n- "Welcome"\n\+ "3 orders"/);
  expect(answer).toMatch(/_refund/);
});

test('a page that never settles still gets its answer', async ({ show, site }) => {
  site.route('/poll', () => {});
  const tab = await show('<p id=clock></p><button>Go</button>', () => {
    setInterval(() => (clock.textContent = Date.now()), 5);
    onclick = () => (say('Went'), fetch('/poll'));
  });
  expect(await tab.act(step('click', 'button "Go"'))).toContain('"Went"');
});

test('wait and wait_gone follow the page', async ({ show }) => {
  const tab = await show('<button>Build</button><p id=state></p>', () => {
    onclick = () => ((state.textContent = 'Working'), setTimeout(() => (state.textContent = 'Built'), 1200));
  });
  expect(
    await tab.act(step('click', 'button "Build"'), step('wait_gone', undefined, 'Working'), step('wait', '"Built"')),
  ).toContain('"Built"');
});

test('steps stop where a redirect leaves the granted site, and tell its origin alone', async ({
  show,
  site,
  newSite,
}) => {
  const other = await newSite();
  const bank = other.page(null, {
    path: '/account',
    body: '<title>Savings</title>Savings <button onclick="fetch(`/paid`)">Pay</button>',
  });
  let payments = 0;
  other.route('/paid', (_, response) => response.end(String(++payments)));
  site.route('/out', (_, response) => response.writeHead(302, { location: bank }).end());
  const tab = await show('<a href="/out">Out</a>');
  expect(await tab.fail(step('goto', undefined, bank))).toContain(`${other.origin} is not under control`);
  const error = await tab.fail(step('click', 'link "Out"'), step('click', 'button "Pay"'));
  expect(error).toContain(`The tab is now at ${other.origin}, which is not under control`);
  expect(error).toContain('Step 1 was done');
  expect(error + (await tab.call('page_read')).text).not.toMatch(/account|Savings/);
  expect(payments).toBe(0);
});

test('a page that cannot be loaded is said to be so, and can be left', async ({ show, site }) => {
  site.route('/broken', (request) => request.socket.destroy());
  const tab = await show('Home');
  const answer = await tab.call('page_act', { steps: [step('goto', undefined, '/broken')] });
  expect(answer.text).toContain('could not load');
  expect(await tab.act(step('goto', undefined, site.page(null, { body: 'Back home' })))).toContain('"Back home"');
});

test('a page that writes itself anew is still worked', async ({ show }) => {
  const tab = await show('<button>Next</button>', () => {
    onclick = () => {
      document.write(`<button onclick="document.open()">Clear</button>`);
      document.close();
    };
  });
  expect(await tab.act(step('click', 'button "Next"'), step('click', 'button "Clear"'))).toContain('- button "Next"');
});
