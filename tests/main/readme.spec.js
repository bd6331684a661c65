import { readFileSync } from 'node:fs';
import { expect, test } from '../support/fixtures.js';
import { fromRoot } from '../support/paths.js';

test("the README's tool answers the README's command", async ({ chrome, agent, site }) => {
  const readme = readFileSync(fromRoot('README.md'), 'utf8');
  const [, script] = /```js\n([^]*?)```/.exec(readme);
  const [, name, args] = /tabmux call (\S+) '(.*)'/.exec(readme);
  const origin = `http://localhost:${site.port}`;
  await chrome.open(site.page(`() => { ${script} }`).replaceAll(site.origin, origin));
  await agent.tool({ origin }, 'greet');

  const called = await chrome.home.cli('call', name.replace('5173', site.port), args);
  expect(called).toMatchObject({ code: 0, stdout: 'Hello, world\n' });
});
