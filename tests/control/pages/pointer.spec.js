import { expect, step, test } from '../fixtures.js';

test('a hidden tab gets each kind of click, trusted where there is a debugger', async ({ show, trusted }) => {
  const tab = await show('<div id=pad style="cursor:pointer">Pad</div>', () => {
    pad.onclick = ({ isTrusted, detail }) => say(`click ${detail} ${isTrusted}`);
    pad.ondblclick = pad.oncontextmenu = pad.onmouseenter = ({ type }) => void say(type);
  });
  expect(await tab.act(step('hover', 'clickable "Pad"'))).toBe('+ "mouseenter"');
  expect(await tab.act(step('right_click', '"Pad"'))).toBe('+ "contextmenu"');
  expect(await tab.act(step('double_click', 'css=#pad'))).toBe(
    `+ "click 1 ${trusted}"\n+ "click 2 ${trusted}"\n+ "dblclick"`,
  );
});

test('hovering opens a menu made of CSS alone @debugger', async ({ show }) => {
  const tab = await show(`<style>nav:not(:hover) button { display: none }</style>
    <nav><span>File</span> <button onclick="say('Printed')">Print</button></nav>`);
  expect(await tab.act(step('hover', '"File"'), step('click', 'button "Print"'))).toContain('"Printed"');
});

test("what covers a button is named and not clicked through, but a control's own label is no cover", async ({
  show,
}) => {
  const tab = await show(`<button onclick="say('Bought')">Buy</button>
    <p style="position:relative"><input id=agree type=checkbox><label for=agree style="position:absolute;inset:0;background:grey">Agree</label></p>
    <div role=dialog aria-label=Cookies style="position:fixed;inset:0" onclick="this.remove()"><button style="margin:200px">Reject</button></div>`);
  expect(await tab.fail(step('click', 'button "Buy"'))).toContain('covered by dialog "Cookies"');
  expect(await tab.read()).not.toContain('Bought');
  const answer = await tab.act(
    step('click', 'button "Reject"'),
    step('check', 'checkbox "Agree"'),
    step('click', 'button "Buy"'),
  );
  expect(answer).toMatch(/~ checkbox "Agree" \[e\d+\] checked\n\+ "Bought"/);
});

test('a layer that the pointer itself brings up gets no click', async ({ show }) => {
  const tab = await show(`<button onmouseover="trap.hidden = false" onclick="say('Hit')">Save</button>
    <div id=trap hidden style="position:fixed;inset:0" onclick="say('Hit')">Subscribe</div>`);
  expect(await tab.fail(step('click', 'button "Save"'))).toContain('covered by clickable "Subscribe"');
  expect(await tab.read()).not.toContain('Hit');
});

function virtualList() {
  const draw = () => {
    const first = Math.floor(pane.scrollTop / 20);
    [...rows.children].forEach((row, index) => {
      row.style.top = `${20 * (first + index)}px`;
      row.firstChild.textContent = `Row ${first + index}.`;
    });
  };
  rows.innerHTML = '<div style="position:absolute"><span></span> <button>Open</button></div>'.repeat(20);
  rows.onclick = ({ target }) => say(`Opened ${target.parentNode.firstChild.textContent}`);
  (pane.onscroll = draw)();
}

test('a pane with a virtual list has a ref and a position, and scrolls by itself', async ({ show }) => {
  const html =
    '<div id=pane style="height:380px;overflow:auto"><div id=rows style="height:200000px;position:relative"></div></div>';
  const tab = await show(html, virtualList);
  expect(await tab.read()).toMatch(/scrollable \[e1\] scroll="0%"/);
  const early = await tab.ref('Open', 'Row 19.');
  expect(await tab.act(step('scroll', 'e1', 'up'))).toBe('Nothing moved: it is at 0%.');
  expect(await tab.act(step('scroll', 'e1', '4%'))).toMatch(/Scrolled to 4%[^]*"Row 400\."/);
  expect(await tab.fail(step('click', early))).toContain('stale');
  expect(await tab.act(step('click', await tab.ref('Open', 'Row 400.')))).toContain('Opened Row 400.');
  expect(await tab.act(step('scroll', undefined, 'bottom'))).toContain('"Row 9999."');
});

const BOARD =
  '<div id=card style="cursor:grab;width:80px">Card</div><div id=done style="margin:150px;height:80px">Done</div>';

test('a card is dragged on a board of HTML drag events', async ({ show }) => {
  const tab = await show(BOARD, () => {
    card.draggable = true;
    card.ondragstart = ({ dataTransfer }) => dataTransfer.setData('text/plain', 'card 7');
    done.ondragover = (event) => event.preventDefault();
    done.ondrop = (event) => (event.preventDefault(), say(`Dropped ${event.dataTransfer.getData('text/plain')}`));
  });
  expect(await tab.act(step('drag', { target: '"Card"', to: '"Done"' }))).toBe('+ "Dropped card 7"');
});

test('a card is dragged on a board of pointer events, and a drag that moves nothing says so', async ({ show }) => {
  const tab = await show(BOARD, () => {
    let [start, moves] = [null, 0];
    card.onpointerdown = (event) => (event.preventDefault(), (start = event));
    onpointermove = ({ buttons, x, y }) => (moves += start && buttons && Math.hypot(x - start.x, y - start.y) > 8);
    onpointerup = ({ x, y }) => {
      if (moves > 2 && document.elementFromPoint(x, y) === done) say('Moved');
      [start, moves] = [null, 0];
    };
  });
  expect(await tab.act(step('drag', { target: '"Card"', to: '"Done"' }))).toBe('+ "Moved"');
  expect(await tab.act(step('drag', { target: '"Done"', to: '"Card"' }))).toContain('Nothing on the page changed');
});
