import { expect, step, test } from '../fixtures.js';

const ADDRESS = `<label>Street <input></label><button onclick="this.after('Sent to ' + document.querySelector('input').value)">Send</button>`;
const framed = (url) => `<div style="height:300px">Checkout</div><iframe title=Address src="${url}"></iframe>`;

test("a frame of another site is read and worked only under that site's own grant", async ({
  chrome,
  show,
  newSite,
}) => {
  const other = await newSite();
  const tab = await show(framed(other.page(null, { body: ADDRESS })));
  const without = await tab.read();
  expect(without).toContain(`frame "Address" left-out\nFrames of ${other.origin} are left out`);
  expect(without).not.toContain('Street');

  await chrome.home.cli('sites', 'control', other.origin);
  expect(await tab.read()).toMatch(/frame "Address"\n {2}textbox "Street" \[e\d+\]/);
  const sent = await tab.act(step('fill', 'textbox "Street"', 'Elm 3'), step('click', 'button "Send"'));
  expect(sent).toContain('"Sent to Elm 3"');

  await chrome.home.cli('sites', 'block', other.origin);
  const blocked = await tab.read();
  expect(blocked).toContain('left-out');
  expect(blocked).not.toMatch(new RegExp(`Street|${other.port}`));
});

test('no key or click reaches a frame that is not granted', async ({ show, newSite }) => {
  const other = await newSite();
  const heard = [];
  other.route('/heard', (request, response) => response.end(String(heard.push(request.url))));
  const listen = () => (onkeydown = onpointerdown = ({ type }) => fetch(`/heard?${type}`));
  const frame = other.page(listen, { body: '<input>' });
  const tab = await show(`<button onclick="frames[0].focus()">In</button><iframe src="${frame}"></iframe>`);
  expect(await tab.fail(step('click', 'button "In"'), step('press', undefined, 'a'))).toContain('not under control');
  expect(await tab.fail(step('click', 'css=iframe'))).toContain('covered by frame');
  expect(heard).toEqual([]);
});

function menus() {
  for (const mode of ['open', 'closed']) {
    const outer = document.body.appendChild(document.createElement('div'));
    outer.textContent = `Menu ${mode}`;
    const root = outer.attachShadow({ mode });
    root.innerHTML = '<span><slot></slot></span>';
    const inner = root.firstChild.attachShadow({ mode });
    inner.innerHTML = `<button><slot></slot></button><p hidden>Items of ${mode}</p>`;
    inner.firstChild.onclick = () => (inner.lastChild.hidden = false);
  }
}

test('a button two shadow roots deep in a frame is listed once, and clicked', async ({ show, site }) => {
  const tab = await show(framed(site.page(menus)));
  const outline = await tab.read();
  for (const mode of ['open', 'closed']) {
    expect(outline.split(`Menu ${mode}`)).toHaveLength(2);
    expect(await tab.act(step('click', `button "Menu ${mode}"`))).toContain(`"Items of ${mode}"`);
  }
});

test('frames that a page writes itself are part of it, however far down', async ({ show }) => {
  const tab = await show(
    `<div style="height:3000px"></div><iframe></iframe>`,
    (html) => {
      document.querySelector('iframe').srcdoc = `<div style="height:900px"></div>${html}`;
    },
    { data: ADDRESS },
  );
  expect(await tab.act(step('fill', 'textbox "Street"', 'Oak 1'), step('click', 'button "Send"'))).toContain(
    'Sent to Oak 1',
  );
});

test('a strict content security policy changes nothing', async ({ show }) => {
  const policy = "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'";
  const script = () => (onclick = () => setTimeout(() => say(`Hello ${document.querySelector('input').value}`), 200));
  const tab = await show('<input aria-label=Name><button>Greet</button>', script, {
    headers: { 'content-security-policy': policy },
  });
  expect(await tab.act(step('fill', 'textbox "Name"', 'Ada'), step('click', 'button "Greet"'))).toContain(
    '"Hello Ada"',
  );
});
