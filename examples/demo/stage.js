// A browser with Tabmux and an MCP client, all inside one temporary folder.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { chromium } from '@playwright/test';
import { built } from '../built.js';

export const BINARY = built(process.platform === 'win32' ? 'tabmux.exe' : 'tabmux');

export function runCommand(home, ...args) {
  execFileSync(BINARY, args, { env: { ...process.env, TABMUX_HOME: home } });
}

export function launchBrowser(home, { headless }) {
  const profile = join(home, 'profile');
  // Chromium keeps crash reports and caches outside its profile, so those move too.
  const env = { ...process.env, TABMUX_HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home };
  execFileSync(BINARY, ['install', '--user-data-dir', profile], { env });
  return chromium.launchPersistentContext(profile, {
    executablePath: process.env.CHROMIUM,
    headless,
    env,
    viewport: null,
    colorScheme: null,
    handleSIGINT: false,
    handleSIGTERM: false,
    ignoreDefaultArgs: ['--disable-extensions'],
    args: [
      `--load-extension=${built('chrome')}`,
      ...(headless ? ['--host-resolver-rules=MAP *localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] : []),
    ],
  });
}

export async function connectClient(home) {
  const client = new Client({ name: 'tabmux-demo', version: '1' });
  await client.connect(new StdioClientTransport({ command: BINARY, args: ['mcp'], env: { TABMUX_HOME: home } }));
  return client;
}
