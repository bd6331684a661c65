// A page that leaves during a step: the answer claims only what the page has had.
import { expect, step, test } from '../fixtures.js';

const framed = (site, body) => `<iframe title=Offer src="${site.page(null, { body })}"></iframe>`;

test('a click whose frame leaves before the button is let go is not called done @debugger', async ({ show, site }) => {
  const tab = await show(framed(site, '<button onpointerdown="frameElement.remove()">Take</button>'));
  const result = await tab.call('page_act', { steps: [step('click', 'button "Take"')] });
  expect(result._meta?.['tabmux/error'], result.text).toBe('outcomeUnknown');
});

for (const [event, taking] of [
  ['click', step('click', 'button "Take"')],
  ['keydown', step('press', 'button "Take"', 'Escape')],
]) {
  test(`a ${event} that takes its own frame away is never called undone`, async ({ show, site, firefox }) => {
    const tab = await show(
      framed(site, `<button on${event}="parent.say('Taken'); frameElement.remove()">Take</button>`),
    );
    const { text, _meta } = await tab.call('page_act', { steps: [taking] });
    expect(text).toContain('+ "Taken"');
    // Firefox drops the frame's last answer.
    expect(_meta?.['tabmux/error'], text).toBe(firefox ? 'outcomeUnknown' : undefined);
  });
}
