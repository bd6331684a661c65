// Runs in Chromium with and without the debugger, and in Firefox. No site here is under control.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test as base } from '../control/fixtures.js';
import { ADD_NOTE, addRecipes, Notes, recipesOf, tidily, TOKEN, tool } from './support.js';

const test = tidily(base).extend({
  add: ({ chrome, site }, use) => use((...tools) => addRecipes(chrome.home, site, ...tools)),
  run: ({ agent, site }, use) =>
    use(async (name, args) => {
      const result = await agent.run(site, name, args);
      expect(result.isError, result.text).toBeFalsy();
      return result.structuredContent;
    }),
  fail: ({ agent, site }, use) =>
    use(async (name, args) => {
      const result = await agent.run(site, name, args);
      expect(result.isError, result.text).toBe(true);
      expect(result.text).not.toContain('Private');
      return result.text;
    }),
});

const goto = (value) => ({ do: 'goto', value });

test('a recipe runs in one background tab, and returns only what it names', async ({ agent, site, add, run }) => {
  const notes = new Notes(site);
  const fromHome = ADD_NOTE.steps.with(0, { do: 'click', target: 'link "New note"' });
  await add(tool('add_note', fromHome), tool('list', [{ do: 'read', target: 'css=table', as: 'rows' }]));
  const title = '"><b>{{title}}';
  expect(await run('add_note', { title })).toEqual({ heading: title, url: `${site.origin}/note` });
  const results = await Promise.all(['a', 'b', 'c'].map((it) => agent.run(site, 'add_note', { title: it })));
  expect(results.map((it) => it.structuredContent.heading)).toEqual(['a', 'b', 'c']);
  expect(notes.titles.toSorted()).toEqual([title, 'a', 'b', 'c']);
  expect((await run('list')).rows).toHaveLength(4);
  notes.titles = [];
  expect((await run('list')).rows).toEqual([]);
  const [tab, ...others] = new Set(results.map((it) => it._meta['tabmux/tab']));
  expect(others).toEqual([]);
  expect((await agent.call('page_read', { tab })).text).toContain('not under control');
});

test('a changed site or an expired session stops it at that step, and marks it', async ({
  chrome,
  site,
  add,
  run,
  fail,
}) => {
  const notes = new Notes(site);
  const broken = async () => (await recipesOf(chrome.home, site))[0].broken;
  await add(ADD_NOTE);
  notes.button = 'Create Private copy';
  expect(await fail('add_note', { title: 'a' })).toMatch(
    /^Step 3 failed \(click button "Create"\): It is not on the page.*\nSteps 1 to 2 were done\. Steps 3 to 4 were not/,
  );
  expect(await broken()).toContain('Step 3 failed');
  expect((await chrome.home.cli('lint', site.origin)).stdout).toContain('broken-recipe');
  notes.button = 'Create';
  await run('add_note', { title: 'b' });
  expect(await broken()).toBeNull();
  // The sign-in page has a "Title" and an h1 too.
  notes.isSignedIn = false;
  expect(await fail('add_note', { title: 'c' })).toMatch(
    /^Step 2 failed.*may have to sign in.*\/login\nStep 1 was done/,
  );
  expect([notes.titles, await broken()]).toEqual([['b'], expect.stringContaining('sign in')]);
});

test('a sign-in page is known without a redirect or a password field, and a 404 is no content', async ({
  site,
  add,
  run,
  fail,
}) => {
  site.file('/inline', 'text/html', '<h1>Log in</h1>Private<input type=password>');
  site.file('/boxed', 'text/html', '<h1>News</h1><aside><input type=password></aside>');
  site.file('/sso/login', 'text/html', '<h1>Private</h1><input type=email>');
  site.route('/moved', (_, response) => response.writeHead(302, { location: '/sso/login' }).end());
  site.route('/gone', (_, response) =>
    response.writeHead(404, { 'content-type': 'text/html' }).end('<h1>Private</h1>'),
  );
  await add(tool('title', [goto('/{{page}}'), { do: 'read', target: 'css=h1', as: 'title' }]));
  expect(await fail('title', { page: 'inline' })).toContain('sign in');
  expect(await fail('title', { page: 'moved' })).toContain('sign in');
  expect(await fail('title', { page: 'gone' })).toContain('answered 404');
  expect((await run('title', { page: 'boxed' })).title).toBe('News');
});

test('what an earlier run has left, a half-filled form or another site, is not in the way', async ({
  site,
  newSite,
  add,
  run,
  fail,
}) => {
  const other = await newSite();
  const foreign = other.file('/Private', 'text/html', '<h1>Private</h1>');
  site.route('/away', (_, response) => response.writeHead(302, { location: foreign }).end());
  site.file('/form', 'text/html', '<h1>Form</h1><input aria-label=Text oninput="onbeforeunload = () => true">');
  const read = { do: 'read', target: 'css=h1', as: 'title' };
  const fill = { do: 'fill', target: 'textbox "Text"', value: 'a' };
  await add(
    tool('dirty', [goto('/form'), { do: 'click', target: fill.target }, fill, read]),
    tool('away', [goto('/away'), read]),
  );
  for (let round = 0; round < 2; round++) expect((await run('dirty')).title).toBe('Form');
  expect(await fail('away')).toContain(`gone on to ${other.origin}: the user may have to sign in`);
  expect((await run('dirty')).title).toBe('Form');
});

test('a row is found by one whole text, and a question is answered only by a step', async ({
  site,
  add,
  run,
  fail,
}) => {
  const notes = Object.assign(new Notes(site), { titles: ['Kettle lid', 'Kettle', 'a" in "b'] });
  const click = [goto('/'), { do: 'click', target: 'button "Delete" in "{{title}}"' }];
  await add(tool('remove', [...click, { do: 'accept' }]), tool('unasked', click));
  expect(await fail('unasked', { title: 'Kettle' })).toContain('A dialog opened');
  await run('remove', { title: 'Kettle' });
  await run('remove', { title: 'a" in "b' });
  expect(notes.titles).toEqual(['Kettle lid']);
});

test('read gives text, tables and items, across pages up to its limit', async ({ site, add, run }) => {
  site.route('/list', (request, response) => {
    const page = Number(new URL(request.url, site.origin).searchParams.get('page') ?? 1);
    const next = page < 3 ? `<a href="?page=${page + 1}">Next</a>` : 'Next';
    const card = (n) =>
      `<div class=card><a href="/c/${n}?access_token=abcdef123456">Card ${n}</a>${n > 1 ? '<i>new</i>' : ''}</div>`;
    response.writeHead(200, { 'content-type': 'text/html' }).end(`${next}
      <table><thead><tr><th><th>Name<th colspan=2>Size</thead>
        <tr><td><td rowspan=2>File <b>${page}</b><td>1<td>kB<tr><td><td>2<td><input type=password value=Private></table>
      <ul aria-label=Things><li>One<li hidden>Private<li>Two<ul><li>Inner</ul></ul>
      <div id=cards>${card(2 * page - 1)}${card(2 * page)}</div><article><h2>Head</h2>Some  <b>bold</b> text<pre>a\n  b</pre></article>${next}`);
  });
  const cards = { do: 'read', target: 'css=#cards', each: '.card', next: 'link "Next"', as: 'cards' };
  await add(
    tool('page', [
      goto('/list'),
      { do: 'read', target: 'css=table', as: 'table' },
      { do: 'read', target: 'list "Things"', as: 'list' },
      { do: 'read', target: 'css=article', as: 'text' },
      { ...cards, fields: { name: 'a', link: 'a@href', mark: 'i' } },
    ]),
    tool('two', [goto('/list'), { ...cards, pages: 2 }]),
  );
  const { cards: all, ...rest } = await run('page');
  expect(rest).toEqual({
    table: [
      { Name: 'File 1', Size: '1', 'column 4': 'kB' },
      { Name: 'File 1', Size: '2' },
    ],
    list: ['One', 'Two\nInner'],
    text: 'Head\nSome bold text\na\n  b',
    url: `${site.origin}/list?page=3`,
  });
  expect(all.map(({ name, mark }) => `${name} ${mark}`)).toEqual(
    [1, 2, 3, 4, 5, 6].map((n) => `Card ${n} ${n > 1 ? 'new' : null}`),
  );
  expect(all[0].link).toMatch(new RegExp(`^${site.origin}/c/1\\?access_token=(?!abcdef)`));
  expect(await run('two')).toMatchObject({
    cards: { length: 4 },
    'tabmux/notice': expect.stringContaining('More follow'),
  });
});

test('request has the session and its tokens, and shows neither', async ({ site, newSite, add, run, fail }) => {
  const [other, seen] = [await newSite(), []];
  const foreign = other.route('/', (_, response) => (seen.push('foreign'), response.end()));
  const cookie = `csrf=${encodeURIComponent(TOKEN)}`;
  site.file('/', 'text/html', `<meta name=m content="${TOKEN}"><input type=hidden name=f value="${TOKEN}">`, {
    'set-cookie': [cookie, 'session=ada; HttpOnly'],
  });
  site.route('/api/a%2F..%2Fb%3F', async (request, response) => {
    const { url, method, headers } = request;
    const got = { url, method, token: headers['x-token'], body: await text(request) };
    seen.push({ ...got, cookie: headers.cookie });
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(got));
  });
  site.route('/api/full', (_, response) => response.writeHead(422).end('No room'));
  site.route('/api/away', (_, response) => response.writeHead(307, { location: foreign }).end());
  site.route('/api/expired', (_, response) => response.writeHead(302, { location: '/login' }).end());
  site.file('/login', 'text/html', 'Private <input type=password>');
  const post = { do: 'request', method: 'post', value: '/api/{{id}}?q={{text}}', as: 'answer' };
  const body = { text: '{{text}}', both: 'A {{text}}', count: '{{count}}' };
  const form = { 'Content-Type': 'application/x-www-form-urlencoded', 'X-Token': '{{meta:m}}' };
  const count = { count: { type: 'number', default: 2 } };
  await add(
    tool('json', [{ ...post, headers: { 'X-Token': '{{cookie:csrf}}' }, body }], count),
    tool('form', [{ ...post, headers: form, body: { _csrf: '{{field:f}}', text: '{{text}}' } }]),
  );
  const args = { id: 'a/../b?', text: '"&x={{cookie:csrf}}' };
  const answers = [await run('json', args), await run('form', args)];
  const common = { url: `/api/a%2F..%2Fb%3F?q=${encodeURIComponent(args.text)}`, method: 'POST', token: TOKEN };
  expect(seen).toEqual([
    {
      ...common,
      cookie: `${cookie}; session=ada`,
      body: JSON.stringify({ text: args.text, both: `A ${args.text}`, count: 2 }),
    },
    { ...common, cookie: `${cookie}; session=ada`, body: `${new URLSearchParams({ _csrf: TOKEN, text: args.text })}` },
  ]);
  expect(answers[0].answer).toMatchObject({ method: 'POST', token: '••••' });
  expect(JSON.stringify(answers)).not.toContain('7f3a9c51');

  expect(await fail('json', { id: 'full', text: '' })).toContain('The site answered 422: "No room"');
  expect(await fail('json', { id: 'expired', text: '' })).toContain('may have to sign in');
  expect(await fail('json', { id: 'away', text: '' })).toContain('redirected to another site');
  expect(await fail('json', { id: '..', text: '' })).toContain('did not run');
  expect(seen).toHaveLength(2);
});

test('files go up and come down, and a step without its argument is skipped', async ({ site, folder, add, run }) => {
  site.file('/get', 'text/plain', 'Receipt', { 'content-disposition': 'attachment; filename=receipt.txt' });
  const shows = `onchange="files[0].text().then((text) => (out.textContent = text))"`;
  site.file('/', 'text/html', `<input type=file aria-label=File ${shows}><a href=/get>Get</a><p id=out>Empty</p>`);
  const steps = [
    goto('/'),
    { do: 'upload', target: 'button "File"', files: ['{{path}}'] },
    { do: 'wait', value: '{{sign}}' },
    { do: 'read', target: 'css=#out', as: 'shown' },
  ];
  await add(tool('send', steps, { path: { type: 'string' }, sign: { type: 'string' } }), tool('get', [goto('/get')]));
  writeFileSync(join(folder, 'note.txt'), 'My note');
  expect((await run('send', { path: 'note.txt', sign: 'My note' })).shown).toBe('My note');
  expect((await run('send')).shown).toBe('Empty');
  const [, path] = /Saved as (.*)/.exec((await run('get'))['tabmux/notice']);
  expect([path.startsWith(folder), readFileSync(path, 'utf8')]).toEqual([true, 'Receipt']);
});

test('save_tool turns the refs of pages that have gone into lasting targets', async ({
  chrome,
  agent,
  site,
  visit,
  run,
}) => {
  const notes = Object.assign(new Notes(site), { titles: ['Kettle'] });
  const tab = await visit(`${site.origin}/new`);
  const [title, key, create] = [await tab.ref('"Title" ['), await tab.ref('"Key" ['), await tab.ref('Create')];
  const fill = (value, target = title) => ({ do: 'fill', target, value });
  await tab.act(
    fill('Toaster'),
    fill('hunter2', key),
    { do: 'click', target: create },
    { do: 'click', target: 'link "All"' },
  );
  const remove = { do: 'click', target: await tab.ref('Delete', 'Kettle') };
  await tab.act(remove, { do: 'accept' });

  const save = (name, ...steps) => tab.call('save_tool', tool(name, steps));
  expect((await save('leak', fill('hunter2', key))).text).toContain('would store a secret');
  expect((await save('stale', { do: 'click', target: 'e9999' })).text).toContain('e9999 is stale');
  const saved = await save('add', fill('{{title}}'), { do: 'click', target: create });
  expect(saved.text).toContain(`Saved as "${(await agent.tool(site, 'add')).name}"`);
  await save('remove', remove, { do: 'accept' });
  const { tools } = JSON.parse((await chrome.home.cli('recipe', 'export', site.origin)).stdout);
  expect(tools.map(({ steps }) => steps.map((step) => step.target ?? step.value))).toEqual([
    ['/new', 'textbox "Title"', 'button "Create"'],
    ['/', 'button "Delete" in "Kettle"', undefined],
  ]);

  await chrome.home.cli('sites', 'control', site.origin, '--off');
  await run('add', { title: 'Kettle' });
  expect(notes.titles).toEqual(['Toaster', 'Kettle']);
  await run('remove');
  expect(notes.titles).toEqual(['Toaster']);
});
