import { expect, saying, shop, test } from './fixtures.js';

const buy = (args, rest) => ({ functionName: 'buy', arguments: args, ...rest });
const asked = (content, expectedCall) => ({ messages: [{ role: 'user', type: 'message', content }], expectedCall });

test('evals and replay files pass, each case on a fresh page', async ({ author, site }) => {
  const form =
    '<form toolname="pay" tooldescription="Pays"><input name="day" type="date" required><button>Pay</button></form>';
  site.page(null, { path: '/till', body: form });
  const evals = [
    asked('Some coffee', [
      buy(
        { item: { $pattern: '(?i)^COF' }, count: { $gt: 2 } },
        { result: { item: 'coffee', items: { $lt: 4 }, isShown: true } },
      ),
      { functionName: 'no_such_tool', optional: true },
      {
        unordered: [
          { functionName: 'check_out', arguments: {} },
          { ordered: [{ functionName: 'pay', result: 'pending form submission' }] },
        ],
      },
    ]),
    { name: 'Anything', ...asked('Surprise me', [buy(null, { result: { items: 1 } })]) },
    asked('Hello', null),
  ];
  const call = (items) => ({
    site: 'localhost:5173',
    tool: 'buy',
    arguments: { item: 'tea', count: 2 },
    expect: { item: 'tea', items },
  });
  const files = [
    author.write(
      'evals.json',
      `\uFEFF// Saved on Windows.\n${JSON.stringify(evals, null, 2)}`.replaceAll('\n', '\r\n'),
    ),
    author.write('twice.json', { version: 1, ignore: ['isShown'], calls: [call(2), call(4)] }),
  ];
  const { code, stdout, stderr } = await author.cli(['test', '--url', site.page(shop), ...files]);
  expect([code, stderr, stdout.replaceAll(/ \(.* s\)/g, '').split('\n')]).toEqual([
    0,
    '',
    [
      'ok   1/4 evals.json: Some coffee',
      'ok   2/4 evals.json: Anything',
      'skip 3/4 evals.json: Hello',
      saying('requires no call'),
      'ok   4/4 twice.json: twice',
      '3 passed, 0 failed, 1 skipped',
      '',
    ],
  ]);
  expect(author.leftovers()).toEqual([]);
});

test('a failure has its cause, stack and console, as text, JSON and JUnit', async ({ author, site, chrome }) => {
  const evals = [
    asked('The <moon> & "more"', [buy({ item: 'moon', count: 1 }), buy({ item: 'tea', count: 1 })]),
    asked('Wrong', [buy({ item: 'tea', count: 1 }, { result: { items: { $gte: 2 } } })]),
    asked('Soft', [{ functionName: 'refund', arguments: {} }]),
    asked('Soft, as expected', [{ functionName: 'refund', arguments: {}, result: { error: { $contains: 'late' } } }]),
    asked('Misspelt', [{ functionName: 'checkout', arguments: {} }]),
  ];
  const flags = ['--url', site.page(shop), '--json', '--junit', 'reports/tools.xml'];
  const { code, stdout, stderr } = await author.cli(['test', ...flags, author.write('evals.json', evals)]);
  const stack = expect.stringMatching(/^Error: Out of .*\n +at .*charge.*\(http:[^\n]*$/);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    [
      { status: 'failed', calls: [{ trace: { stack, console: [{ level: 'warn', text: 'Charging for moon' }] } }] },
      { status: 'failed', calls: [{ differences: [{ path: 'items', expected: { $gte: 2 }, actual: 1 }] }] },
      { status: 'failed', calls: [{ problem: saying('Too late') }] },
      { status: 'passed' },
      { status: 'failed', calls: [{ problem: saying('Did you mean check_out?') }] },
    ],
  ]);
  expect(stderr).toMatch(/^FAIL 1\/5 [^]*charge.*\(http.*\n +console.warn: Charging for moon\n/);

  const read = (xml) => {
    const report = new DOMParser().parseFromString(xml, 'text/xml');
    const [suite, first] = ['testsuites > testsuite', 'testcase'].map((it) => report.querySelector(it));
    const counts = ['tests', 'failures'].map((name) => suite.getAttribute(name));
    return [report.querySelector('parsererror'), ...counts, first.getAttribute('name'), first.textContent];
  };
  expect(await chrome.context.pages()[0].evaluate(read, author.read('reports/tools.xml'))).toEqual([
    null,
    '5',
    '4',
    'The <moon> & "more"',
    saying('Out of <stock>'),
  ]);
});

test('an unusable file exits with 2 before any browser starts', async ({ author }) => {
  const run = (...rest) => author.cli(['test', '--url', 'localhost:1', ...rest], { CHROMIUM: '/nowhere' });
  for (const [content, cause] of [
    ['[{"expectedCall": [}', 'line 1'],
    ['', 'expected'],
    [[{ name: 'No calls' }], 'case 1: it has no expectedCall'],
    [[asked('a', null), asked('b', [{ arguments: {} }])], 'case 2: a call has no functionName'],
    [[asked('a', [buy({ item: { $regex: 'a' } })])], 'the matcher $regex'],
    [[asked('a', [buy({}, { results: 1 })])], 'should be "result"'],
    [{ version: 1, calls: [] }, 'no calls'],
  ]) {
    expect(await run(author.write('bad.json', content))).toEqual({ code: 2, stdout: '', stderr: saying(cause) });
  }
  expect(await run('none.json')).toMatchObject({ code: 2, stderr: saying('none.json') });
  const good = author.write('good.json', '[]');
  expect(await run('--junit', good, good)).toMatchObject({ code: 2, stderr: saying('no report') });
  expect(author.read(good)).toBe('[]');
});

test('having checked nothing is a failure, and a page that fails says why', async ({ author, site }) => {
  const url = site.page(() => {
    throw new Error('No config');
  });
  const run = (name, evals) => author.cli(['test', '--url', url, author.write(name, evals)]);
  const [nothing, failed] = await Promise.all([
    run('a.json', [asked('Hello', null)]),
    run('b.json', [asked('Tea', [buy(null)])]),
  ]);
  expect(nothing).toMatchObject({ code: 1, stderr: saying('nothing was checked') });
  expect(failed).toMatchObject({ code: 1, stdout: saying('The page failed and has no tools: Error: No config') });
});
