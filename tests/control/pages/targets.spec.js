import { expect, step, test } from '../fixtures.js';

const STALE = 'the page changed. Read it again.';

function todoList({ reusesRows }) {
  const items = ['Milk', 'Rent', 'Taxes'];
  const list = document.querySelector('ul');
  const draw = () => {
    if (!reusesRows) list.innerHTML = '';
    while (list.children.length < items.length)
      list.insertAdjacentHTML('beforeend', '<li><span></span> <button>Delete</button>');
    while (list.children.length > items.length) list.lastChild.remove();
    items.forEach((item, index) => (list.children[index].firstChild.textContent = item));
  };
  list.onclick = ({ target }) => {
    say(`Deleted ${items.splice([...list.children].indexOf(target.parentNode), 1)}`);
    draw();
  };
  draw();
}

for (const reusesRows of [false, true]) {
  test(`a ref never moves to another row of a list that ${reusesRows ? 'recycles' : 'rebuilds'} them`, async ({
    show,
  }) => {
    const tab = await show('<ul></ul>', todoList, { data: { reusesRows } });
    const [milk, rent] = [await tab.ref('Delete', 'Milk'), await tab.ref('Delete', 'Rent')];
    const error = await tab.fail(step('click', milk), step('click', rent));
    expect(error).toContain(STALE);
    expect(error).toContain('Step 1 was done');
    expect(error).toContain('Deleted Milk');
    expect(await tab.read()).not.toMatch(/Deleted (Rent|Taxes)/);
    expect(await tab.act(step('click', await tab.ref('Delete', 'Rent')))).toContain('Deleted Rent');
  });
}

test('a ref goes stale with its name, and no later page of the tab uses it', async ({ show }) => {
  const tab = await show('<button onclick="this.textContent = `Unfollow`">Follow</button>');
  const follow = await tab.ref('Follow');
  await tab.act(step('click', follow));
  expect(await tab.fail(step('click', follow))).toContain(STALE);
  expect(await tab.act(step('reload'))).toMatch(/button "Follow" \[e\d+\]/);
  expect(await tab.ref('Follow')).not.toBe(follow);
  expect(await tab.fail(step('click', follow))).toContain(STALE);
});

test('a target that fits several lists them, and one that is hidden does not count', async ({ show }) => {
  const tab = await show('<ul></ul><button hidden>Add</button><button onclick="say(`Added`)">Add</button>', todoList, {
    data: {},
  });
  const error = await tab.fail(step('click', 'button "Delete"'));
  expect(error).toMatch(/3 elements fit.*\nbutton "Delete" \[e\d+\] in "Milk Delete"\n.*"Rent Delete"/);
  expect(await tab.act(step('click', 'button "Add"'))).toBe('+ "Added"');
  expect(await tab.read()).not.toContain('Deleted');
});

test('a step waits for its target to come, be enabled and stand still', async ({ show }) => {
  const tab = await show('<button id=start>Start</button>', () => {
    start.onclick = () =>
      setTimeout(() => {
        const next = Object.assign(document.createElement('button'), { textContent: 'Next', disabled: true });
        document.body.append(next);
        setTimeout(() => {
          next.disabled = false;
          const slide = next.animate([{ translate: '400px' }, { translate: '0' }], 400);
          next.onclick = () => say(document.hidden || slide.playState === 'finished' ? 'Arrived' : 'Too early');
        }, 300);
      }, 700);
  });
  expect(await tab.act(step('click', 'button "Start"'), step('click', 'button "Next"'))).toContain('"Arrived"');
});

test('a target that never comes gets the nearest ones', async ({ show }) => {
  const tab = await show('<a href="/x">Save draft</a>');
  expect(await tab.fail(step('click', 'button "Save"'))).toMatch(
    /nearest:\nlink "Save draft" \[e1\]\nStep 1 was not done/,
  );
});

test('a bad step is refused before any runs', async ({ show }) => {
  const tab = await show('<button onclick="say(`Paid`)">Pay</button>');
  const refusals = [
    [step('fill', 'e1'), 'step 2 (fill): it needs `value`'],
    [step('click', 'Pay'), 'a target is a ref'],
    [step('press', undefined, 'Hello'), 'To type, use fill'],
    [step('evaluate', undefined, '1'), 'double_click'],
  ];
  for (const [bad, words] of refusals) expect(await tab.fail(step('click', 'button "Pay"'), bad)).toContain(words);
  expect(await tab.fail(step('goto', undefined, 'javascript:say(`Paid`)'))).toContain("no web page's URL");
  expect(await tab.fail(step('click', 'css=a[['))).toContain('no valid CSS');
  expect(await tab.read()).not.toContain('Paid');
});

test('a target is narrowed by its own row or section alone, and keeps its name under a tooltip', async ({ show }) => {
  const button = (id) => `<button onclick="say('Took ${id}')">Take</button>`;
  const card = (name, extra = button(name)) => `<div class=card><b>${name}</b><div>${extra}</div></div>`;
  const tab = await show(`<article>${card('Kettle', 'Sold')}${card('Toaster')}${card('Toaster lid')}</article>
    <section><h2>Garden</h2><p>${button('rake')}</section>
    <button data-tooltip="Tip" onmouseover="this.ariaLabel = 'Tip'" onclick="say('Tipped')">Hint</button>`);
  const take = (text) => step('click', `button "Take" in "${text}"`);
  expect(await tab.act(take('Toaster'), take('Garden'), step('click', 'button "Hint"'))).toMatch(
    /"Took Toaster"\n.*"Took rake"\n.*"Tipped"/,
  );
  expect(await tab.act(step('wait_gone', take('Kettle').target))).toContain('It is gone');
});
