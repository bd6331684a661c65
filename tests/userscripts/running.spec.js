// Where and when a script runs, and how it is replaced.
import { readFileSync } from 'node:fs';
import { fromRoot } from '../support/paths.js';
import { eventually, expect, installFile, matching, offering, STRICT_CSP, test, userscript } from './support.js';

const example = (name) => readFileSync(fromRoot(`examples/userscripts/${name}.user.js`), 'utf8');
const marks = (target) => target.evaluate(() => Object.keys(document.documentElement.dataset).sort());
const marking = (name, header) => userscript(name, header, `document.documentElement.dataset.${name} = '';`);

test('a script with no grant gives a strict page tools, from the world of the page', async ({
  chrome,
  agent,
  site,
  scripts,
}) => {
  const header = [`@match http://${new URL(site.origin).hostname}/*`, '@grant none'];
  await scripts.add(userscript('Peek', header, offering('peek', '`${GM_info.script.name} sees ${window.total}`')));
  const page = await chrome.open(site.page(null, { headers: STRICT_CSP }));
  await page.evaluate(() => (window.total = 7));
  expect((await agent.run(site, 'peek')).text).toBe('Peek sees 7');
});

test('the header decides the pages, the frames and the moment', async ({ chrome, site, newSite, scripts }) => {
  const [host, port] = site.origin.slice('http://'.length).split(':');
  const headers = {
    all: [matching(site)],
    top: [matching(site), '@noframes'],
    query: [`@match ${site.origin}/outer`],
    anyTld: [`@match http://${host.replace(/localhost$/, 'tld')}:${port}/inner`, `@exclude ${site.origin}`],
    glob: [`@include *${host}:${port}/inner*`],
    regex: [`@include /:${port}\\/OUTER\\?a$/`],
    excluded: [matching(site), '@exclude */outer*', `@exclude-match *://${host}/inner`],
    port: [`@match http://${host}:1/*`],
  };
  for (const [name, header] of Object.entries(headers)) await scripts.add(marking(name, header));
  await scripts.add(userscript('Early', [matching(site), '@run-at document-start'], 'window.early = !document.body;'));
  await scripts.add(userscript('Late', ['@match *://*.localhost/*', '@run-at document-idle'], 'window.late = true;'));
  const inner = site.page(null, { path: '/inner' });
  const page = await chrome.open(`${site.page(null, { path: '/outer', body: `<iframe src="${inner}"></iframe>` })}?a`);
  const elsewhere = await chrome.open((await newSite()).page());
  for (const frame of [...page.frames(), elsewhere]) await frame.waitForFunction(() => window.late);
  expect(await marks(page)).toEqual(['all', 'query', 'regex', 'top']);
  expect(await marks(page.frames()[1])).toEqual(['all', 'anyTld', 'glob']);
  expect(await marks(elsewhere)).toEqual([]);
  expect(await page.evaluate(() => window.early)).toBe(true);
});

test('a bad line is named, and the rest of a Windows file runs', async ({ chrome, agent, site, scripts }) => {
  const source = userscript(
    'Sloppy',
    ['@match\tgopher://a.test/*', matching(site), '@grant GM_download', '@grant GM_registerMenuCommand'],
    `GM_registerMenuCommand('Settings', () => {}); ${offering('works')}`,
  );
  const { stderr } = await scripts.add(`\ufeff/* Licence */\n${source}`.replaceAll('\n', '\r\n'));
  expect(stderr).toContain(':4: warning: @match gopher://a.test/* is ignored');
  expect(stderr).toContain(':6: warning: @grant GM_download is not supported: calling it throws');
  await chrome.open(site.page());
  expect((await agent.run(site, 'works')).text).toBe('works');
});

test('what cannot be installed is refused with the cause, and the old script stays', async ({ site, scripts }) => {
  const huge = site.file('/huge.js', 'text/javascript', ' '.repeat(6 << 20));
  const library = site.file('/library.js', 'text/javascript', '');
  const signIn = site.file('/sign-in.js', 'text/html', '<!doctype html>');
  const version = (...header) => userscript('Kept', [matching(site), ...header], 'let kept;');
  await scripts.add(version('@version 1'));
  const causes = [
    ['run();', 'no `// ==UserScript==` line'],
    [`${version()}run(() => {\n`, 'Line 6: SyntaxError'],
    [`${version()}let kept;`, 'Line 6: SyntaxError'],
    [version().replace('let kept;', '// The rest is cut off'), 'no code'],
    [version(`@require ${signIn}`), 'sign-in.js: Line 1: SyntaxError'],
    [version().padEnd(6 << 20), '5 MB'],
    [version(`@require ${huge}`), '5 MB'],
    [version(`@require ${site.origin}/missing.js`), 'answered 404'],
    [version(`@require ${library}#sha256=${'0'.repeat(64)}`), 'hash'],
  ];
  for (const [source, cause] of causes) {
    expect(await scripts.tryAdd(source)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  }
  expect(await scripts.list()).toMatchObject([{ name: 'Kept', version: '1', enabled: true }]);
  expect(await scripts.home.cli('script', 'remove', 'Unknown')).toMatchObject({ code: 1 });
});

test('libraries run first, and stay out of the page', async ({ chrome, agent, site, scripts }) => {
  const library = site.file('/library.js', 'text/javascript', '"use strict"; var double = (n) => 2 * n // no line end');
  await scripts.add(userscript('Doubles', [matching(site), `@require ${library}`], offering('double', 'double(21)')));
  const page = await chrome.open(site.page());
  expect((await agent.run(site, 'double')).text).toBe('42');
  expect(await page.evaluate(() => 'double' in window)).toBe(false);
});

for (const grant of ['none', 'GM_getValue']) {
  test(`with @grant ${grant}, each save replaces the tools of open tabs`, async ({ chrome, agent, site, scripts }) => {
    const ownTool = () =>
      document.modelContext.registerTool({ name: 'own', description: 'Of the page.', execute: () => 1 });
    const page = await chrome.open(site.page(ownTool));
    await page.evaluate(() => (window.notReloaded = true));
    const version = (...code) => userscript('Live', [matching(site), `@grant ${grant}`], code.join('\n'));
    const later = `document.addEventListener('later', () => { ${offering('stale')} });`;
    const watcher = scripts.watch(version(offering('kept', '1'), `setTimeout(() => { ${offering('old')} });`, later));
    await eventually(() => agent.names(site)).toEqual(['kept', 'old', 'own']);

    watcher.save('half a file');
    await eventually(() => watcher.output).toContain('not a userscript');
    watcher.save(version('missing();', offering('kept')));
    await eventually(() => watcher.output).toMatch(/user\.js:6: error: ReferenceError: missing .*\nIt has 0 tools/);
    expect(await scripts.list()).toMatchObject([{ errors: [{ line: 6, origin: site.origin }] }]);
    expect(await scripts.home.cli('lint', site.origin)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('error Live: Line 6: ReferenceError'),
    });
    watcher.save(version(offering('kept', '2'), offering('new')));
    await eventually(() => watcher.output).toMatch(/It has 2 tools: \S*kept\S*, \S*new/);
    await eventually(() => agent.names(site)).toEqual(['kept', 'new', 'own']);
    await page.evaluate(() => document.dispatchEvent(new Event('later')));
    expect((await agent.run(site, 'kept')).text).toBe('2');

    watcher.stop();
    expect(await scripts.home.cli('script', 'remove', 'Live')).toMatchObject({ code: 0 });
    await eventually(() => agent.names(site)).toEqual(['own']);
    expect(await page.evaluate(() => window.notReloaded)).toBe(true);
  });
}

test("a tool that the page registers at a script's click is the page's", async ({ chrome, agent, site, scripts }) => {
  await chrome.open(
    site.page(() => {
      document.body.onclick = () =>
        document.modelContext.registerTool({ name: 'own', description: 'A.', execute: () => 1 });
    }),
  );
  await scripts.add(userscript('Clicker', [matching(site)], `document.body.click(); ${offering('added')}`));
  await eventually(() => agent.names(site)).toEqual(['added', 'own']);
  await scripts.removeAll();
  await eventually(() => agent.names(site)).toEqual(['own']);
});

test('the example for any page reads it, lists its links and gets the selection', async ({
  chrome,
  agent,
  site,
  scripts,
}) => {
  await scripts.add(example('read-page'));
  const body = `<nav><a href="/home">Home</a></nav><h1>Tea</h1><p>Steep it <b>hot</b>. <a href="/more">More</a></p>
    <p hidden>Secret</p><ol><li>Boil<li>Pour</ol><table><tr><th>Kind<th>Minutes<tr><td>Green<td>2</table>`;
  const page = await chrome.open(site.page(null, { body, headers: STRICT_CSP }));
  expect((await agent.run(site, 'read_page')).text.split('\n\n')).toEqual([
    '# Tea',
    `Steep it **hot**. [More](${site.origin}/more)`,
    '1. Boil\n2. Pour',
    '| Kind | Minutes |\n| --- | --- |\n| Green | 2 |',
  ]);
  const { links } = JSON.parse((await agent.run(site, 'list_links', { containing: 'HOME' })).text);
  expect(links).toEqual([{ text: 'Home', url: `${site.origin}/home` }]);
  await page.evaluate(() => getSelection().selectAllChildren(document.querySelector('b')));
  expect((await agent.run(site, 'get_selection')).text).toBe('hot');
});

test('the notes example keeps the notes of each site apart', async ({ chrome, agent, site, newSite, scripts }) => {
  await scripts.add(example('site-notes'));
  const other = await newSite();
  await Promise.all([site, other].map((each) => chrome.open(each.page())));
  const titles = async (of) => JSON.parse((await agent.run(of, 'list_notes')).text).notes.map((note) => note.title);
  await agent.run(site, 'save_note', { title: 'Sizes', text: 'They run small.' });
  expect([await titles(site), await titles(other)]).toEqual([['Sizes'], []]);
  await agent.run(site, 'delete_note', { title: 'Sizes' });
  expect(await titles(site)).toEqual([]);
});

test('a script cannot break out into the pages that it excludes', async ({ chrome, site, scripts }) => {
  const [host, port] = site.origin.slice('http://'.length).split(':');
  const exclusions = [`@exclude-match *://${host}/match*`, '@exclude */glob', `@exclude http://${host}:${port}/port*`];
  const escape = 'document.documentElement.dataset.escaped = "";';
  const header = [matching(site), ...exclusions, '@exclude /regex$/'];
  const panel = await chrome.openPanel('scripts');
  const install = (source) => installFile(panel, scripts.write(source));
  await install(userscript('Wrapper', header, `}).call(this); }); ${escape} (function () { (function () {`));
  await install(userscript('Block', header, `}).call(this); }); } ${escape} { (function () { (function () {`));
  await scripts.add(userscript('Last', [matching(site), '@run-at document-idle'], 'window.done = true;'));
  const registered = await panel.evaluate(() => chrome.userScripts.getScripts());
  expect(registered.find((script) => script.excludeMatches)).toMatchObject({
    excludeMatches: [`*://${host}/match*`],
    excludeGlobs: expect.arrayContaining(['*/glob', `http://${host}:${port}/port*`]),
  });
  for (const path of ['/match', '/glob', '/port', '/regex']) {
    const page = await chrome.open(site.page(null, { path }));
    await page.waitForFunction(() => window.done);
    expect(await marks(page), path).toEqual([]);
  }
});

test('a script with grants offers tools in a frame, though no page there uses WebMCP', async ({
  chrome,
  agent,
  site,
  newSite,
  scripts,
}) => {
  const inner = await newSite();
  await scripts.add(userscript('Framed', [matching(inner), '@grant GM_getValue'], offering('framed')));
  await chrome.open(site.page(null, { body: `<iframe allow="tools" src="${inner.page()}"></iframe>` }));
  expect((await agent.run(inner, 'framed')).text).toBe('framed');
});
