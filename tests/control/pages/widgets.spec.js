import { build } from 'esbuild';
import { fromRoot } from '../../support/paths.js';
import { expect, step, test as base } from '../fixtures.js';

const REPORT = step('click', 'button "Report"');

const test = base.extend({
  bundle: [
    async ({}, use) => {
      const entryPoints = [fromRoot('tests/control/pages/widgets.js')];
      const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, write: false, outdir: 'unused' });
      await use(outputFiles.map((file) => file.text));
    },
    { scope: 'worker' },
  ],
  tab: async ({ show, site, bundle: [script, style] }, use) =>
    use(
      await show(
        `<style>${style}</style><script src="${site.file('/widgets.js', 'text/javascript', script)}"></script>`,
      ),
    ),
});

test('react-select, CodeMirror and ProseMirror take their values', async ({ tab }) => {
  const answer = await tab.act(
    step('select', 'combobox "Flavour"', 'Mango'),
    step('fill', 'textbox "Code"', 'if (a) {\n  b();\n}'),
    step('fill', 'textbox "Letter"', 'Dear Ada,\nthank you.'),
    REPORT,
  );
  for (const line of ['flavour: mango', 'code: if (a) {/ b();/}', 'letter: Dear Ada,/thank you.'])
    expect(answer).toContain(`"${line}"`);
});

test('a Shoelace form is filled and sent', async ({ tab }) => {
  const answer = await tab.act(
    step('fill', 'textbox "Name"', 'Ada'),
    step('check', 'checkbox "Terms"'),
    step('select', 'combobox "Plan"', 'Team'),
    step('click', 'button "Join"'),
  );
  expect(answer).toContain('"joined: name=Ada&terms=on&plan=team"');
});

test('the last row of a virtualised grid is reached and edited', async ({ tab }) => {
  const answer = await tab.act(
    step('scroll', '"Part 2"', 'bottom'),
    step('double_click', '"9999 left"'),
    step('fill', 'css=[role=gridcell] input', 'none'),
    step('press', undefined, 'Enter'),
    REPORT,
  );
  expect(answer).toContain('"stock: none"');
});

test('SortableJS lists are reordered, in both of its modes', async ({ tab }) => {
  const answer = await tab.act(
    step('drag', { target: '"Native 1"', to: '"Native 3"' }),
    step('drag', { target: '"Pointer 3"', to: '"Pointer 1"' }),
    REPORT,
  );
  expect(answer).toContain('"Native: 2,3,1"');
  expect(answer).toContain('"Pointer: 3,1,2"');
});

test('a step waits for an animation in a shadow root', async ({ show }) => {
  const tab = await show('<button>Close</button><div></div>', () => {
    const root = document.querySelector('div').attachShadow({ mode: 'closed' });
    root.innerHTML = '<p>A menu</p>';
    document.querySelector('button').onclick = () =>
      root.firstChild
        .animate({ opacity: [1, 0] }, 700)
        .addEventListener('finish', () => window.say('faded'), { once: true });
  });
  expect(await tab.act(step('click', 'button "Close"'))).toContain('"faded"');
});
