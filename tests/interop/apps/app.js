// An application that we did not write, in a folder of its own and on a free loopback port.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { fromRoot } from '../../support/paths.js';
import { freePort } from '../../support/port.js';

export const USER = 'ada';
export const PASSWORD = 'correct-horse-7';

/** Where `cargo xtask interop` installs them. */
export const installed = (path) => fromRoot(`target/interop/${path}`);

export class App {
  dir = mkdtempSync(join(tmpdir(), 'tabmux-app-'));
  env = { PATH: process.env.PATH, HOME: this.dir };

  async choosePort() {
    this.port = await freePort();
    this.origin = `http://127.0.0.1:${this.port}`;
  }

  run(program, ...args) {
    return execFileSync(program, args, { cwd: this.dir, env: this.env, encoding: 'utf8' });
  }

  async serve(program, ...args) {
    this.server = spawn(program, args, { cwd: this.dir, env: this.env, stdio: 'ignore' });
    const answers = () => fetch(this.origin, { redirect: 'manual' }).then(Boolean, () => false);
    await expect.poll(answers, { message: `${program} answers`, timeout: 90_000, intervals: [100] }).toBe(true);
  }

  async stop() {
    if (this.server?.kill()) await once(this.server, 'exit');
    rmSync(this.dir, { recursive: true, force: true });
  }
}
