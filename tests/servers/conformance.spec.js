// The conformance suite's client scenarios, with Tabmux as the client of its servers.
import { execFile } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fromRoot } from '../support/paths.js';
import { configure, eventually, expect, test } from './fixtures.js';
import { login } from './guarded.js';

const SUITE = fromRoot('node_modules/@modelcontextprotocol/conformance/dist/index.js');
/** As many as a patient user would give. */
const SIGN_INS = 2;

/** Whether each scenario passes, as the manual has it. */
function published() {
  const rows = readFileSync(fromRoot('docs/local-servers.md'), 'utf8').matchAll(/^\| (`.*`) \| (Pass|Not offered)/gm);
  const verdicts = [...rows].flatMap(([, names, outcome]) =>
    names.match(/[\w/-]+/g).map((name) => [name, outcome === 'Pass']),
  );
  return Object.fromEntries(verdicts);
}

test('the client scenarios give the table in the manual', async ({ chrome, agent, site, view }, testInfo) => {
  const entries = {};
  async function play(key, scenario) {
    const origin = `server:${key}`;
    const outcome = async () => {
      const [tool] = await agent.tools({ origin });
      const { text } = await agent.call(tool?.name ?? `${key}__any`, { a: 2, b: 3 });
      return text.includes('tabmux login') ? 'needs sign-in' : tool && 'called';
    };
    const needsSignIn = async () => {
      let last;
      await eventually(async () => (last = await outcome()), scenario).toBeDefined();
      return last === 'needs sign-in';
    };
    await expect(view.card(key)).toContainText(/running|sign-in|failed/);
    if (scenario === 'initialize') return;
    for (let attempt = 0; attempt < SIGN_INS && (await needsSignIn()); attempt++) {
      if ((await login(chrome.home.env, key, fetch)).code !== 0) return;
    }
  }
  let queue = Promise.resolve();
  site.route('/play', async (request, response) => {
    const { scenario, url, client_id: clientId, client_secret: clientSecret } = await json(request);
    const clientMetadataUrl =
      scenario === 'auth/basic-cimd' ? 'https://conformance-test.local/client-metadata.json' : undefined;
    const key = `s${Object.keys(entries).length}`;
    entries[key] = { url, share: true, oauth: { clientId, clientSecret, clientMetadataUrl } };
    configure(chrome.home, entries);
    queue = queue.then(() => play(key, scenario)).finally(() => response.end());
  });

  const results = testInfo.outputPath('results');
  const command = `"${process.execPath}" "${fromRoot('tests/servers/conformance-client.js')}" http://127.0.0.1:${site.port}/play`;
  const args = [
    '--import',
    fromRoot('tests/host/conformance/node-20.js'),
    SUITE,
    'client',
    '--suite',
    'all',
    '--command',
    command,
    '--timeout',
    '80000',
    '-o',
    results,
  ];
  const report = await new Promise((resolve) =>
    execFile(process.execPath, args, (_, stdout, stderr) => resolve(stdout + stderr)),
  );
  await queue;

  const files = readdirSync(results, { recursive: true }).filter((path) => path.endsWith('checks.json'));
  const verdicts = files.map((path) => {
    const statuses = JSON.parse(readFileSync(join(results, path))).map((check) => check.status);
    return [path.match(/^(.*)-\d{4}-\d\d-\d\dT/)[1], statuses.includes('SUCCESS') && !statuses.includes('FAILURE')];
  });
  expect(Object.fromEntries(verdicts), report.slice(-3000)).toEqual(published());
});
