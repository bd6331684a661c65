#!/usr/bin/env node
// The npm package's command. It runs the binary of the one optional package that fits this system.
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { constants } from 'node:os';

const { platform, arch, argv } = process;
const name = `@tabmux/${platform}-${arch}`;

function fail(why: string): never {
  console.error(`tabmux: ${why}`);
  process.exit(1);
}

function findBinary(): string {
  try {
    return createRequire(import.meta.url).resolve(`${name}/tabmux${platform === 'win32' ? '.exe' : ''}`);
  } catch {
    return fail(
      `the package ${name} is missing. Install it beside this one, and do not omit optional dependencies. ` +
        'If there is none for this system, build Tabmux from its source.',
    );
  }
}

const child = spawn(findBinary(), argv.slice(2), { stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
child.on('error', ({ message }) => fail(`${name} cannot run here: ${message}`));
child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
