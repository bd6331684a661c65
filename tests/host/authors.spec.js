// What the command line tells a page's author.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withAdd } from '../pages/fixtures.js';
import { eventually, expect, test } from './fixtures.js';

const saying = (words) => expect.stringContaining(words);

test('call suggests names, saves results and traces failures', async ({ chrome, agent, site }) => {
  const page = await chrome.open(site.page(withAdd));
  await page.evaluate(() => {
    add('draw_chart', () => [
      { type: 'text', text: 'A chart' },
      { type: 'image', mimeType: 'image/png', data: btoa('\x89PNG') },
    ]);
    add('count', () => ({ calls: (window.calls = (window.calls ?? 0) + 1) }));
    add('pay', function charge() {
      console.log('Charging');
      throw new Error('No funds');
    });
  });
  const [chart, count, pay] = await Promise.all(
    ['draw_chart', 'count', 'pay'].map(async (name) => (await agent.tool(site, name)).name),
  );
  const [call, file] = [(...args) => chrome.home.cli('call', ...args), join(chrome.home.dir, `saved-${site.port}`)];
  for (const typed of ['drawChart', chart.replace('chart', 'chrat')])
    expect(await call(typed)).toMatchObject({ code: 1, stderr: `Did you mean ${chart}?\n` });

  expect(await call(pay, '--output', file)).toMatchObject({
    code: 1,
    stdout: saying('No funds'),
    stderr: expect.stringMatching(/charge[^]*console.log: Charging/),
  });
  expect(existsSync(file)).toBe(false);
  expect(await call(count, '--output', join(file, 'no/folder'))).toMatchObject({ code: 2 });
  expect(await call(count, '--output', file)).toMatchObject({ code: 0, stdout: '' });
  expect(readFileSync(file, 'utf8')).toBe('{"calls":1}\n');
  expect(await call(chart, '--output', file)).toMatchObject({ code: 0, stdout: 'A chart\n' });
  expect(readFileSync(file, 'latin1')).toBe('\x89PNG');

  const { stack, console: lines } = JSON.parse((await call(pay, '--json')).stdout)._meta['tabmux/trace'];
  expect([stack, lines]).toEqual([
    expect.stringMatching(/No funds\n.*charge.*$/),
    [{ level: 'log', text: 'Charging' }],
  ]);
  expect(JSON.stringify(await agent.call(pay))).not.toContain('Charging');
});

test('tools --check names what would break callers', async ({ chrome, agent, site, newSite }) => {
  const define = (properties, required, readOnlyHint) => ({
    inputSchema: { type: 'object', properties, required },
    annotations: { readOnlyHint },
  });
  const open = async (where, tools) => {
    const page = await chrome.open(where.page(withAdd));
    await page.evaluate((tools) => Object.entries(tools).forEach(([name, rest]) => add(name, undefined, rest)), tools);
    await agent.tool(where, 'search');
  };
  const check = (where, ...flags) => chrome.home.cli('tools', '--site', where.origin, '--check', file, ...flags);
  const file = join(chrome.home.dir, `tools-${site.port}.json`);
  await open(site, { search: define({ page: { type: 'number' }, sort: { enum: ['up'] } }, [], true), gone: {} });
  writeFileSync(file, (await chrome.home.cli('tools', '--site', site.origin, '--json')).stdout);
  expect(await check(site)).toEqual({ code: 0, stdout: '2 tools checked, 0 new, 0 breaking changes\n', stderr: '' });

  const later = await newSite();
  await open(later, {
    search: define({ page: { type: 'integer' }, sort: { enum: ['up', 'down'] }, query: {} }, ['query'], false),
    fresh: {},
  });
  const { code, stdout } = await check(later, '--json');
  expect([code, JSON.parse(stdout).map(({ tool, kind, message }) => [tool, kind, message])]).toEqual([
    1,
    [
      ['gone', 'removedTool', 'the tool was removed'],
      ['search', 'requiredInput', 'the input `query` is now required'],
      ['search', 'narrowedInput', 'the input `page` is narrowed: its type was number and is integer'],
      ['search', 'changedHint', 'the hint readOnlyHint was true and is false'],
    ],
  ]);
  for (const [content, exit, cause] of [
    ['[]', 1, 'nothing was checked'],
    ['{"tools": 1}', 2, 'tabmux tools --json'],
  ]) {
    writeFileSync(file, content);
    expect(await check(site)).toMatchObject({ code: exit, stderr: saying(cause) });
  }
});

test('lint finds misleading definitions, and forgets those that are mended', async ({ chrome, agent, site }) => {
  const page = await chrome.open(site.page(withAdd));
  await page.evaluate(() => {
    const inputSchema = { type: 'object', properties: {} };
    window.twin = new AbortController();
    const define = (name, rest, options) => add(name, undefined, { inputSchema, ...rest }, options);
    define('search', {
      inputSchema: { type: 'object', properties: { query: { description: 'Words' } }, required: ['qeury'] },
    });
    define('first', { description: 'Finds things' });
    define('second', { description: 'Finds things' }, { signal: twin.signal });
    define('draft', { description: 'TODO' });
    define('deleteAll', { annotations: { readOnlyHint: true } });
    define('list_pull_request_review_comments');
  });
  await agent.tool(site, 'search');
  const lint = async () =>
    JSON.parse((await chrome.home.cli('lint', site.origin, '--json')).stdout).map(
      ({ tool, code }) => `${tool} ${code}`,
    );
  const rest = ['list_pull_request_review_comments long-name', 'search unknown-required'];
  const [before, twins] = [
    ['deleteAll destructive-read-only', 'draft placeholder-description'],
    ['first', 'second'].map((name) => `${name} duplicate-description`),
  ];
  expect(await lint()).toEqual([...before, twins[0], ...rest, twins[1]]);
  await page.evaluate(() => twin.abort());
  await eventually(lint).toEqual([...before, ...rest]);
});

test('lint fails on a page that fails before it has tools, and on nothing', async ({ chrome, site, newSite }) => {
  const lint = () => chrome.home.cli('lint');
  const hidden = await newSite({ remote: true });
  await chrome.open(hidden.page(() => null.secret));
  await eventually(lint).toEqual({ code: 1, stdout: '', stderr: saying('Nothing was checked') });

  const page = await chrome.open('about:blank');
  for (const [url, cause] of [
    [site.page(() => null.config), /TypeError.*config.*\n.*\.js:\d/],
    [site.page(async () => Promise.reject(new Error('No session'))), /No session/],
    [site.page(null, { body: '<script>let 1</script>' }), /SyntaxError.*\n.*page\d+:1/],
    [
      site.page(null, { body: '<script type="module" src="/app.js"></script>' }),
      /app.js, or one that it imports, did not load/,
    ],
  ]) {
    await page.goto(url);
    await eventually(lint).toMatchObject({ code: 1, stdout: expect.stringMatching(cause) });
  }
  const panel = await chrome.openPanel('problems');
  await expect(panel.getByText(/The page failed and has no tools.*app.js/)).toBeVisible();
  await page.evaluate(withAdd);
  await page.evaluate(() => add('late'));
  await eventually(lint).toMatchObject({ code: 0 });
});

test('doctor waits for a page that reloads', async ({ chrome, agent, site }) => {
  const url = site.page(withAdd, { body: '<script defer src="/tool.js"></script>' });
  site.file('/tool.js', 'text/javascript', "add('ping')");
  const page = await chrome.open(url);
  await agent.tool(site, 'ping');
  let doctor;
  site.route('/tool.js', (_, response) => {
    doctor = chrome.home.cli('doctor', '--json');
    // A slow server: longer than a ping may take.
    setTimeout(() => response.end("add('ping')"), 2500);
  });
  await page.reload();
  const pages = JSON.parse((await doctor).stdout).filter(({ link }) => link === 'page');
  expect(pages).toMatchObject([{ status: 'ok', detail: `${site.origin} answers.` }]);
});
