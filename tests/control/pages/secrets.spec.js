import { expect, step, test } from '../fixtures.js';

const SECRETS = /hunter2|4111|987654/;
const SIGN_IN = `<form><label>User <input value=ada></label>
  <label>Word <input id=word type=password value=hunter2></label> <button type=button onclick="word.type = 'text'">Eye</button>
  <label>Number <input autocomplete=cc-number value="4111 1111"></label>
  <label>Digits <input id=digits autocomplete=one-time-code value=987654></label>
  <input type=hidden name=csrf value=hunter2><button aria-labelledby=digits type=button>Send</button></form>`;

test('what secret fields hold is in no outline, text, name or change', async ({ show }) => {
  const tab = await show(SIGN_IN);
  const outline = await tab.read();
  expect(outline).toMatch(/"User" \[e\d\] value="ada"\n +textbox "Word" \[e\d\] filled/);
  const answers = [outline, await tab.act(step('click', 'button "Eye"'))];
  for (const mode of ['outline', 'text', 'selectors']) answers.push(await tab.read({ mode }));
  answers.push(await tab.read({ target: 'textbox "Word"' }), await tab.act(step('fill', 'textbox "Digits"', '987654')));
  expect(answers.join('\n')).not.toMatch(SECRETS);
});

test('a right guess at a secret gets the same answer as a wrong one', async ({ show }) => {
  const tab = await show(SIGN_IN);
  const guesses = async (text) => [
    await tab.read({ find: text }),
    await tab.act(step('wait_gone', undefined, text)),
    await tab.act(step('wait_gone', `css=input[value^="${text}"]`)),
    await tab.fail(step('wait_gone', `css=form:has([value^="${text}"])`)),
    await tab.fail(step('wait_gone', `css=[value^="${text}"] + button`)),
  ];
  expect(await guesses('hunt')).toEqual(await guesses('fish'));
});

test('no key pastes the clipboard', async ({ show }) => {
  const tab = await show('<input>');
  for (const keys of ['Control+v', 'Meta+Shift+V', 'Shift+Insert']) {
    expect(await tab.fail(step('press', 'css=input', keys))).toContain("the user's clipboard");
  }
});

test('a screenshot is the same whatever secret fields and foreign frames hold', async ({
  show,
  newSite,
  withoutDebugger,
}) => {
  const other = await newSite();
  const shoot = async (user, secret, options) => {
    const frame = other.page(null, { body: `<h1>${secret}</h1>` });
    const tab =
      await show(`<input value=${user}><input autocomplete=cc-number value=${secret}><iframe src="${frame}"></iframe>
      <p style="margin-top:2000px">${user}</p>`);
    return tab.call('page_screenshot', options);
  };
  if (withoutDebugger) return expect((await shoot('ada', '4111')).text).toContain('Ask the user to switch to the tab');
  const image = async (...values) => (await shoot(...values)).content[1];
  const first = await image('ada', '4111');
  expect(first).toMatchObject({ type: 'image', mimeType: 'image/jpeg' });
  expect(await image('ada', '5500')).toEqual(first);
  expect(await image('bob', '4111')).not.toEqual(first);
  expect(await image('ada', '4111', { fullPage: true })).not.toEqual(first);
  expect(await image('ada', '4111', { target: 'css=p' })).not.toEqual(await image('bob', '4111', { target: 'css=p' }));
});
