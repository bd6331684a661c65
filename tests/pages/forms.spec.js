// Declarative tools: `<form toolname>`.
import { bundleTag, eventually, expect, expectNames, test } from './fixtures.js';

const CONTROLS = `
  <label>Guest name <input name="guest" required pattern="[A-Z].*"></label>
  <input name="seats" type="number" min="1" max="8" toolparamdescription="How many">
  <input name="day" type="date"> <input name="hour" type="time">
  <input name="terrace" type="checkbox">
  <input name="menu" type="radio" value="short"><input name="menu" type="radio" value="long">
  <input name="extras" type="checkbox" value="cake"><input name="extras" type="checkbox" value="wine" checked>
  <select name="room"><option value="a">Attic<option value="b">Basement</select>
  <textarea name="action">As typed</textarea>
  <input name="token" type="hidden" value="t"><input name="photo" type="file">
  <input name="off" disabled><input name="fixed" readonly value="f"><input>`;

const form = (name, inside, attributes = 'toolautosubmit') =>
  `<form toolname="${name}" tooldescription="A form" ${attributes}>${inside}<button>Send</button></form>`;

function answerWithValues() {
  document.addEventListener('submit', (event) => {
    event.preventDefault();
    const values = [...new FormData(event.target)].filter(([, value]) => typeof value === 'string');
    window.agentInvoked = event.agentInvoked;
    if (event.agentInvoked) event.respondWith(Promise.resolve(values.map((pair) => pair.join('=')).join(' ')));
  });
}

test('a form is listed with a schema from its controls, filled and submitted', async ({
  visit,
  agent,
  site,
  inspector,
}) => {
  await visit(answerWithValues, { body: form('book', CONTROLS) });

  await eventually(async () => (await agent.tool(site, 'book')).inputSchema.properties).toHaveProperty('action');
  const { inputSchema, source } = await inspector.definition(site, 'book');
  expect(source).toBe('form');
  expect(Object.keys(inputSchema.properties)).toEqual([
    'guest',
    'seats',
    'day',
    'hour',
    'terrace',
    'menu',
    'extras',
    'room',
    'action',
  ]);
  expect(inputSchema).toMatchObject({
    required: ['guest'],
    properties: {
      guest: { type: 'string', pattern: '[A-Z].*', description: 'Guest name' },
      seats: { type: 'number', minimum: 1, maximum: 8, multipleOf: 1, description: 'How many' },
      day: { type: 'string', format: 'date' },
      terrace: { type: 'boolean' },
      menu: { enum: ['short', 'long'] },
      extras: { type: 'array', uniqueItems: true, items: { enum: ['cake', 'wine'] } },
      room: {
        enum: ['a', 'b'],
        anyOf: [
          { const: 'a', title: 'Attic' },
          { const: 'b', title: 'Basement' },
        ],
      },
    },
  });

  const input = {
    guest: 'Ada',
    seats: 2,
    day: '2030-01-02',
    hour: '19:30',
    terrace: true,
    menu: 'long',
    extras: ['cake'],
    room: 'b',
  };
  expect((await agent.run(site, 'book', input)).text).toBe(
    'guest=Ada seats=2 day=2030-01-02 hour=19:30 terrace=on menu=long extras=cake room=b action=As typed token=t fixed=f',
  );
});

test('React sees what is filled in', async ({ visit, agent, site }) => {
  const body = `<div id="root"></div>${bundleTag(
    site,
    '/app.js',
    `
    import { createElement as h, useState } from 'react';
    import { createRoot } from 'react-dom/client';
    function App() {
      const [state, setState] = useState({ text: '', flag: false, size: 's' });
      const bind = (name, field) => ({ name, [field]: state[name], onChange: ({ target }) => {
        const value = target[field];
        setState((old) => ({ ...old, [name]: value }));
      } });
      const onSubmit = (event) => (event.preventDefault(), event.nativeEvent.respondWith(Promise.resolve(state)));
      return h('form', { toolname: 'save', tooldescription: 'Saves', toolautosubmit: '', onSubmit },
        h('input', bind('text', 'value')),
        h('input', { type: 'checkbox', ...bind('flag', 'checked') }),
        h('select', bind('size', 'value'), h('option', null, 's'), h('option', null, 'm')));
    }
    createRoot(root).render(h(App));`,
  )}`;
  await visit(undefined, { body });
  const input = { text: 'typed', flag: true, size: 'm' };
  expect(JSON.parse((await agent.run(site, 'save', input)).text)).toEqual(input);
});

test('without toolautosubmit the call waits for the user, who may submit or reset', async ({ visit, agent, site }) => {
  const page = await visit(answerWithValues, { body: form('send', '<input name="to"><input type="reset">', '') });
  const submit = page.getByRole('button', { name: 'Send' });

  const sending = agent.run(site, 'send', { to: 'Ada' });
  await expect(submit).toBeFocused();
  await page.getByRole('textbox').fill('Grace');
  await submit.click();
  expect((await sending).text).toBe('to=Grace');

  await page.getByRole('textbox').focus();
  const resetting = agent.run(site, 'send', { to: 'Ada' });
  await expect(submit).toBeFocused();
  await page.getByRole('button', { name: 'Reset' }).click();
  expect(await resetting).toMatchObject({ isError: true, text: expect.stringMatching(/reset/) });

  await submit.click();
  expect(await page.evaluate(() => agentInvoked)).toBe(false);
});

test('a form that fails says why', async ({ visit, agent, site }) => {
  const body = form('invalid', '<input name="mail" type="email">') + form('silent', '') + form('failing', '');
  await visit(
    () => {
      const [, silent, failing] = document.forms;
      silent.onsubmit = (event) => event.preventDefault();
      failing.onsubmit = (event) => (event.preventDefault(), event.respondWith(Promise.reject(new Error('Sold out'))));
      // Native WebMCP reports the rejection as an uncaught error too.
      window.onerror = (message) => message.includes('Sold out');
      window.onunhandledrejection = (event) => event.reason.message !== 'Sold out';
    },
    { body },
  );
  const fails = async (name, input, pattern) =>
    expect(await agent.run(site, name, input)).toMatchObject({ isError: true, text: expect.stringMatching(pattern) });

  await fails('invalid', { mail: 'nobody' }, /mail/);
  await fails('invalid', { post: 'x' }, /post/);
  await fails('silent', {}, /respondWith/);
  await fails('failing', {}, /Sold out/);
});

test('a real submission succeeds, and says where the tab went', async ({ visit, agent, site }) => {
  site.page(undefined, { path: '/results' });
  await visit(undefined, { body: form('search', '<input name="q">', 'toolautosubmit action="/results"') });
  const result = await agent.run(site, 'search', { q: 'tea' });
  expect([result.isError ?? false, result.text]).toEqual([false, expect.stringContaining('/results?q=tea')]);
});

test('the list follows the document', async ({ visit, agent, site }) => {
  const page = await visit(undefined, { body: '<form id="plain"></form><main></main>' });
  const fields = async (name) => Object.keys((await agent.tool(site, name)).inputSchema.properties);

  await page.evaluate(
    (html) => (document.querySelector('main').innerHTML = `<div>${html}</div>`),
    form('added', '<input name="a">'),
  );
  await expectNames(agent, site, ['added']);
  await page.evaluate(() => document.forms[1].insertAdjacentHTML('beforeend', '<input name="b">'));
  await eventually(() => fields('added')).toEqual(['a', 'b']);
  await page.evaluate(() => (document.forms[1].a.disabled = true));
  await eventually(() => fields('added')).toEqual(['b']);

  await page.evaluate(() => {
    plain.setAttribute('tooldescription', 'Promoted');
    plain.setAttribute('toolname', 'promoted');
    document.forms[1].setAttribute('toolname', 'renamed');
  });
  await expectNames(agent, site, ['promoted', 'renamed']);
  await page.evaluate(() => (document.querySelector('main').remove(), plain.removeAttribute('toolname')));
  await expectNames(agent, site, []);
});

test('a number steps from its first value, and toolactivated sees the filled form', async ({ visit, agent, site }) => {
  const controls = '<input type="number" name="size" value="0.5"><input type="number" name="free" step="ANY">';
  const page = await visit(answerWithValues, { body: form('resize', controls) });
  await page.evaluate(() => {
    window.seen = [];
    document.modelContext.addEventListener('toolactivated', () => seen.push(document.forms[0].size.value));
  });
  expect((await agent.run(site, 'resize', { size: 1.5, free: 0.25 })).text).toBe('size=1.5 free=0.25');
  expect(await page.evaluate(() => seen)).toEqual(['1.5']);
});
