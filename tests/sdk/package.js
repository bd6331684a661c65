import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { built } from '../support/paths.js';

const FILES = {
  'index.js': 'text/javascript',
  'tabmux-worker.js': 'text/javascript',
  'tabmux-worker.wasm': 'application/wasm',
};

/** Installs the `npm pack` tarball in a new project under `folder`, and gives that project. */
export function installPackage(folder) {
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  const npm = (...args) => execFileSync('npm', [...args, '--offline', '--silent'], { cwd: project, encoding: 'utf8' });
  npm('install', '--no-audit', '--no-fund', `./${npm('pack', built('sdk')).trim()}`);
  return project;
}

/** Serves the package's files under `/sdk/`, and a page that has it as `window.sdk`. Gives the page's URL. */
export function serveSdk(site, folder, { body = '', path = '/app', headers } = {}) {
  for (const [name, type] of Object.entries(FILES)) {
    const bytes = readFileSync(join(folder, name));
    site.route(`/sdk/${name}`, (_, response) => response.writeHead(200, { 'content-type': type }).end(bytes));
  }
  site.file(
    '/main.js',
    'text/javascript',
    "import * as sdk from '/sdk/index.js'; window.sdk = sdk; window.client = sdk.workerClient;",
  );
  const html = `<!doctype html><title>App</title><script type="module" src="/main.js"></script><body>${body}`;
  return site.file(path, 'text/html', html, headers);
}

export const MOST_KILOBYTES = 150;

/** What a visitor downloads, gzipped. */
export function downloadKilobytes() {
  const gzipped = (name) => gzipSync(readFileSync(join(built('sdk'), name)), { level: 9 }).length;
  return Object.keys(FILES).reduce((sum, name) => sum + gzipped(name), 0) / 1000;
}
