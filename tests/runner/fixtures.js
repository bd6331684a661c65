import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHROMIUM } from '../support/browser.js';
import { test as base, expect } from '../support/fixtures.js';
import { BINARY } from '../support/paths.js';

export { eventually } from '../support/fixtures.js';
export { expect };

export const saying = (words) => expect.stringContaining(words);

/** A user with a project folder, and no browser of their own running. */
class Author {
  constructor(home) {
    [this.dir, this.tmp] = ['project', 'tmp'].map((name) => join(home.dir, name));
    for (const folder of [this.dir, this.tmp]) mkdirSync(folder);
    this.env = { PATH: process.env.PATH, HOME: home.dir, TMPDIR: this.tmp, CHROMIUM };
  }

  /** Gives the name. */
  write(name, content, options) {
    writeFileSync(join(this.dir, name), typeof content === 'string' ? content : JSON.stringify(content), options);
    return name;
  }

  read(name) {
    return readFileSync(join(this.dir, name), 'utf8');
  }

  /** Resolves to `{code, stdout, stderr}`, and has the `child`. */
  cli(args, env) {
    let child;
    const ended = new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? error?.signal ?? 0, stdout, stderr });
      child = execFile(BINARY, args, { cwd: this.dir, env: { ...this.env, ...env } }, done);
    });
    return Object.assign(ended, { child });
  }

  /** The files and processes that runs have left. Linux only. */
  leftovers() {
    const read = (id, file) => {
      try {
        return readFileSync(`/proc/${id}/${file}`, 'utf8');
      } catch {
        return '';
      }
    };
    // Chromium's helpers write their command line over their environment.
    const isOurs = (id) => ['environ', 'cmdline'].some((file) => read(id, file).includes(this.tmp));
    const running = readdirSync('/proc').filter((id) => Number(id) && isOurs(id));
    return [...readdirSync(this.tmp), ...running.map((id) => read(id, 'cmdline'))];
  }
}

export const test = base.extend({ author: ({ home }, use) => use(new Author(home)) });

export function shop() {
  const add = (name, properties, execute) =>
    document.modelContext.registerTool({
      name,
      description: `The shop's ${name}`,
      inputSchema: { type: 'object', properties, required: Object.keys(properties) },
      execute,
    });
  const item = { type: 'string', description: 'What to buy', enum: ['tea', 'coffee', 'moon'] };
  add('buy', { item, count: { type: 'integer', description: 'How many' } }, function charge({ item, count }) {
    console.warn('Charging for', item);
    if (item === 'moon') throw new Error('Out of <stock> \u0007');
    localStorage.items = Number(localStorage.items ?? 0) + count;
    return { item, items: Number(localStorage.items), isShown: document.visibilityState === 'visible' };
  });
  add('refund', {}, () => ({ success: false, error: 'Too late' }));
  add('check_out', {}, () => location.assign('/till'));
}
