import { expect, step, test } from '../fixtures.js';

test('every kind of field is filled, and the server gets the form', async ({ show, site }) => {
  let sent;
  site.route('/done', (request, response) => {
    sent = [...new URL(request.url, site.origin).searchParams];
    response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Done</title><h1>Thank you</h1>');
  });
  const tab = await show(`<form action=/done>
    <label>Name <input name=name value=old></label> <label>Notes <textarea name=notes>old</textarea></label>
    <label>Nick <input name=nick value=old></label> <label>Count <input type=number name=count></label>
    <label>Day <input type=date name=day></label> <label>Volume <input type=range name=volume></label>
    <label>Size <select name=size><option>Small<option value=l>Large</select></label>
    <label><input type=checkbox name=wrap> Wrap</label> <label><input type=checkbox name=news checked> News</label>
    <label><input type=radio name=by value=air> Air</label> <button>Send</button></form>`);
  const answer = await tab.act(
    step('fill', 'textbox "Name"', 'Zoë <b>"😀"'),
    step('fill', 'textbox "Notes"', 'one\ntwo'),
    step('fill', 'textbox "Nick"', ''),
    step('fill', 'spinbutton "Count"', '12'),
    step('fill', 'textbox "Day"', '2031-05-04'),
    step('fill', 'slider "Volume"', '70'),
    step('select', 'combobox "Size"', 'Large'),
    step('check', 'checkbox "Wrap"'),
    step('uncheck', 'checkbox "News"'),
    step('check', 'radio "Air"'),
    step('press', 'textbox "Name"', 'Enter'),
  );
  expect(answer).toMatch(/^Now at .*\/done\?.* "Done"\nheading "Thank you"$/);
  expect(Object.fromEntries(sent)).toEqual({
    name: 'Zoë <b>"😀"',
    notes: 'one\r\ntwo',
    nick: '',
    count: '12',
    day: '2031-05-04',
    volume: '70',
    size: 'l',
    wrap: 'on',
    by: 'air',
  });
});

test('a value that a field does not take is an error that says what it holds', async ({ show }) => {
  const tab = await show(`<input aria-label=Code maxlength=3><input aria-label=Day type=date value=2030-01-01>
    <input aria-label=Phone oninput="value = value.replace(/\\D/g, '').replace(/^(...)(.)/, '($1) $2')">`);
  expect(await tab.fail(step('fill', 'textbox "Code"', 'abcdef'))).toContain('now holds "abc"');
  expect(await tab.fail(step('fill', 'textbox "Day"', 'tomorrow'))).toContain('a value like 2031-05-04');
  expect(await tab.read()).toContain('value="2030-01-01"');
  expect(await tab.act(step('fill', 'textbox "Phone"', '5551234'))).toContain('value="(555) 1234"');
});

test('a search box with the role combobox is typed in, and its late suggestions are in the answer', async ({
  show,
}) => {
  const tab = await show('<input role=combobox aria-label=City><ul role=listbox></ul>', () => {
    const [input, list] = document.body.children;
    input.onkeyup = () => setTimeout(() => (list.innerHTML = `<li role=option>${input.value}don</li>`), 200);
  });
  expect(await tab.act(step('fill', 'combobox "City"', 'Lon'))).toMatch(/\+ +option "London" \[e\d+\]/);
});

test("select opens a list of divs, and takes its option and not the page's like text", async ({ show }) => {
  const tab = await show(
    '<p onclick="say(`Wrong`)">Green</p><div id=box role=combobox aria-label=Colour>Red</div>',
    () => {
      box.onclick = () =>
        setTimeout(() => {
          const list = document.body.appendChild(document.createElement('div'));
          list.innerHTML = '<div style="cursor:pointer">Red</div><div style="cursor:pointer">Green</div>';
          list.onclick = ({ target }) => ((box.textContent = target.textContent), list.remove());
        }, 200);
    },
  );
  const answer = await tab.act(step('select', 'combobox "Colour"', 'Green'));
  expect(answer).toMatch(/combobox "Colour".*\n\+ +"Green"/);
  expect(answer).not.toContain('Wrong');
});

test('an editor with a model of its own gets the text, and one that drops it is an error', async ({ show }) => {
  const tab = await show(
    `<div id=own contenteditable aria-label=Own style="white-space:pre-wrap">old</div>
    <div id=deaf contenteditable aria-label=Deaf>old</div>`,
    () => {
      own.onbeforeinput = (event) => {
        event.preventDefault();
        own.textContent = (getSelection().isCollapsed ? own.textContent : '') + (event.data ?? '\n');
        getSelection().collapse(own, 1);
      };
      own.oninput = deaf.oninput = ({ target }) => (target.textContent = 'undone');
    },
  );
  expect(await tab.act(step('fill', 'textbox "Own"', 'one\ntwo'))).toContain('value="one\\ntwo"');
  expect(await tab.fail(step('fill', 'textbox "Deaf"', 'one'))).toContain('now holds "undone"');
});

test('keys reach the page with their modifiers, and a slider with no input is moved by them', async ({ show }) => {
  const tab = await show(
    '<input aria-label=Box><div id=bar role=slider tabindex=0 aria-label=Heat aria-valuenow=3>|</div>',
    () => {
      onkeydown = ({ key, ctrlKey }) => ctrlKey && say(`Control and ${key}`);
      bar.onkeydown = ({ key }) => (bar.ariaValueNow = Number(bar.ariaValueNow) + (key === 'ArrowRight' ? 1 : -1));
    },
  );
  expect(await tab.act(step('press', 'textbox "Box"', 'Control+Enter'))).toContain('"Control and Enter"');
  expect(await tab.act(step('fill', 'slider "Heat"', '7'))).toMatch(/~ slider "Heat" \[e\d+\] value="7"/);
});

test('an editor that takes keys in a field out of sight is listed and filled', async ({ show }) => {
  const html = `<div style="position:relative"><div style="overflow:hidden;position:relative;width:3px;height:0">
    <textarea aria-label=Query style="position:absolute;bottom:-1em;width:1000px;height:2em;padding:0"
      oninput="drawn.textContent = value"></textarea></div>
    <pre id=drawn style="position:relative;margin:0;height:90px">select 1</pre></div>`;
  const tab = await show(html);
  expect(await tab.act(step('fill', await tab.ref('textbox "Query"'), 'select 2'))).toContain('+ "select 2"');
});

test('a list that calls itself a menu while it is closed is opened first', async ({ show }) => {
  const html = `<div role=menu aria-label=Size onclick="items.hidden = false">Size
    <div id=items hidden><div role=menuitem onclick="say('Large it is')">Large</div></div></div>`;
  expect(await (await show(html)).act(step('select', 'menu "Size"', 'Large'))).toContain('Large it is');
});
