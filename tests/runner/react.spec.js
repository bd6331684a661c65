// The manual's React pattern, in a real Vite app under StrictMode.
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import react from '@vitejs/plugin-react';
import { createServer } from 'vite';
import { fromRoot } from '../support/paths.js';
import { eventually, expect, saying, test as base } from './fixtures.js';

const manual = readFileSync(fromRoot('docs/testing.md'), 'utf8');
const example = (language) => manual.match(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``))[1];

const test = base.extend({
  app: async ({ author }, use) => {
    cpSync(fromRoot('tests/runner/react-app'), author.dir, { recursive: true });
    symlinkSync(fromRoot('node_modules'), join(author.dir, 'node_modules'));
    author.write('Todos.jsx', example('jsx'));
    const vite = await createServer({
      root: author.dir,
      cacheDir: join(author.dir, '.vite'),
      configFile: false,
      logLevel: 'silent',
      plugins: [react()],
      // It would drop a save that comes right after another.
      server: { host: '127.0.0.1', port: 0, watch: null },
    });
    await vite.listen();
    const save = (...changes) => {
      author.write(
        'Todos.jsx',
        changes.reduce((source, change) => source.replace(...change), example('jsx')),
      );
      vite.watcher.emit('change', join(author.dir, 'Todos.jsx'));
    };
    await use({ origin: `http://localhost:${vite.httpServer.address().port}`, save });
    await vite.close();
  },
});

test("the manual's app passes the manual's evals, and lints clean", async ({ author, app }) => {
  const evals = author.write('evals.json', example('json'));
  expect(await author.cli(['test', '--url', app.origin, evals])).toMatchObject({
    code: 0,
    stdout: saying('1 passed, 0 failed'),
  });
  expect(await author.cli(['run', '--url', app.origin, '--', 'tabmux', 'lint'])).toEqual({
    code: 0,
    stdout: '0 errors, 0 warnings\n',
    stderr: '',
  });
});

test('hot reload keeps the tools and their problems true', async ({ author, app, chrome, agent }) => {
  const page = await chrome.open(app.origin);
  const cli = async (...args) => (await chrome.home.cli(...args)).stdout;
  const lint = () => cli('lint', app.origin);
  expect((await agent.run(app, 'add_todo', { text: 'Milk' })).isError).toBeFalsy();
  const saved = join(author.dir, author.write('tools.json', await cli('tools', '--json', '--site', app.origin)));

  // The hook turns a throw into a result, so the stack comes by the console.
  const { _meta } = JSON.parse(
    await cli('call', (await agent.tool(app, 'add_todo')).name, '{"text": "Milk"}', '--json'),
  );
  expect(_meta['tabmux/trace'].console).toEqual([
    { level: 'error', text: expect.stringMatching(/already.*\n.*Todos.jsx/) },
  ]);

  app.save(["type: 'string'", "type: 'string', maxLength: 9"]);
  await eventually(() => cli('tools', '--check', saved, '--site', app.origin)).toContain(
    '`text` is narrowed: its maxLength was not set and is 9',
  );

  const rows = (name) => [
    /$/,
    `\nfunction Row({ id }) { useWebMCP({ name: ${name}, description: 'Toggles ' + id, execute() {} }); }`,
  ];
  const twice = ['</ul>', '<Row id="a" /><Row id="b" /></ul>'];
  app.save(rows("'toggle_todo'"), twice);
  await eventually(lint).toMatch(/error toggle_todo: .*already registered.*\n.*Give each tool its own name/);
  app.save(rows("'toggle_' + id"), twice);
  await eventually(() => agent.names(app)).toEqual(['add_todo', 'toggle_a', 'toggle_b']);
  expect(await lint()).toMatch(/^0 errors/m);
  await expect(page.getByRole('listitem')).toHaveText(['Milk']);

  app.save(['return (', 'null.crash;\n  return (']);
  await eventually(lint).toMatch(/error page: .*TypeError.*crash/);
});
