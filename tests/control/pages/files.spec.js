import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, step, test } from '../fixtures.js';

function receive() {
  const tell = async ([file]) => say(`Got ${file.name} ${file.type} ${new Uint8Array(await file.arrayBuffer())}`);
  tucked.onchange = () => tell(tucked.files);
  zone.ondragover = (event) => event.preventDefault();
  zone.ondrop = (event) => (event.preventDefault(), tell(event.dataTransfer.files));
  loose.onclick = () => {
    const input = Object.assign(document.createElement('input'), { type: 'file', onchange: () => tell(input.files) });
    input.click();
  };
}

test('a file reaches a hidden input, one that is made on the spot, and a drop zone', async ({ show, folder }) => {
  const html = `<input id=tucked type=file hidden><button onclick="tucked.click()">Attach</button>
    <button id=loose>Choose</button><div id=zone>Drop here</div><p>Plain text</p>`;
  const tab = await show(html, receive);
  for (const [index, target] of ['button "Attach"', 'css=#tucked', 'button "Choose"', '"Drop here"'].entries()) {
    const name = `scan ${index}.png`;
    writeFileSync(join(folder, name), Buffer.from([0, 255, index]));
    const answer = await tab.act(step('upload', { target, files: [name] }), step('wait', undefined, `Got ${name}`));
    expect(answer).toBe(`Attached "${name}".\n+ "Got ${name} image/png 0,255,${index}"`);
  }
  expect(await tab.fail(step('upload', { target: '"Plain text"', files: ['scan 0.png'] }))).toContain(
    'asks for no file',
  );
  expect(await tab.act(step('click', 'button "Attach"'))).toContain('use an upload step');
});

test('a download is saved in the folder, and never over another file', async ({ show, site, folder }) => {
  site.file('/export', 'text/csv', 'a,b', { 'content-disposition': 'attachment; filename="report.csv"' });
  writeFileSync(join(folder, 'report.csv'), 'mine');
  const tab = await show('<a href="/export">Export</a><button>Make</button>', () => {
    document.querySelector('button').onclick = () =>
      Object.assign(document.createElement('a'), {
        href: URL.createObjectURL(new Blob(['made'])),
        download: 'made.txt',
      }).click();
  });
  const saved = async (target) => {
    const answer = await tab.act(step('click', target));
    expect(answer).toMatch(/^Downloaded ".*\nSaved as /);
    return /Saved as (.*)/.exec(answer)[1];
  };
  expect(await saved('link "Export"')).toBe(join(folder, 'report (2).csv'));
  expect(['report.csv', 'report (2).csv'].map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([
    'mine',
    'a,b',
  ]);
  const other = await show('<a href="data:text/plain,made" download="made.txt">Make</a>');
  expect(await other.act(step('click', 'link "Make"'))).toContain(`Saved as ${join(folder, 'made.txt')}`);
});
