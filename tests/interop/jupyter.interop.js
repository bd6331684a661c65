import { Jupyter } from './apps/jupyter.js';
import { expect, step, testWith } from './fixtures.js';

const test = testWith(Jupyter);

test('JupyterLab: make a notebook, run a cell and read its output', async ({ app, visit }) => {
  const tab = await visit(`${app.origin}/lab?token=${app.token}`);
  const launcher = 'css=.jp-LauncherCard[data-category=Notebook]';
  const answer = await tab.act(
    // With no debugger, a hidden page that waits for a frame gets one only if it loads during a call.
    step('reload'),
    step('wait', launcher),
    step('wait_gone', 'css=#jupyterlab-splash'),
    step('click', launcher),
    step('wait', 'button "Python 3 (ipykernel)"'),
    step('fill', 'css=.jp-Notebook .cm-content', 'total = 6 * 7\nprint("answer", total)'),
    step('press', undefined, 'Shift+Enter'),
    step('wait', undefined, 'answer 42'),
    step('press', undefined, 'Control+s'),
    step('click', 'button "Rename and Save"'),
  );
  expect(answer + (await tab.read({ find: 'answer 42' }))).toContain('"answer 42"');
  const firstCell = async () => (await app.api('/contents/Untitled.ipynb')).content.cells[0];
  await expect
    .poll(firstCell)
    .toMatchObject({ source: 'total = 6 * 7\nprint("answer", total)', outputs: [{ text: 'answer 42\n' }] });
});
