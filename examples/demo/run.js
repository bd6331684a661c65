// What `cargo xtask demo` runs once everything is built. `--headless` ignores the display.

import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { built } from '../built.js';
import { startSdkDemo } from '../sdk/server.js';
import { startSites } from '../sites/server.js';
import { BINARY, connectClient, launchBrowser, runCommand } from './stage.js';
import { EFFECTS, TASK, joinTheHike, signUp, teach } from './task.js';

const { env, platform } = process;
const { values: options } = parseArgs({ options: { headless: { type: 'boolean' } } });
const hasDisplay = platform === 'linux' ? Boolean(env.DISPLAY || env.WAYLAND_DISPLAY) : !env.CI;
const headless = options.headless || !hasDisplay;
const TOOL_COUNT = 6;

const shorten = (text) => (text.length > 150 ? `${text.slice(0, 150)}…` : text);

async function waitForTools(client) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await pause(50)) {
    const tools = (await client.listTools()).tools.filter((tool) => tool._meta?.['tabmux/origin']);
    if (tools.length >= TOOL_COUNT) return tools;
  }
  throw new Error('The demo sites’ tools did not reach the MCP client. Can this Chromium load extensions?');
}

const ANSWERS = { request_access: 'In this tab', save_tool: 'Save' };

async function answerAsTheUser(browser, name) {
  const button = (await browser.waitForEvent('page')).getByRole('button', { name });
  if (!headless) await pause(3000);
  await button.click({ noWaitAfter: true });
  console.log(`   The browser asks the user. The demo clicks “${name}” for you.`);
}

async function runTask(client, browser, pages, home) {
  const tools = await waitForTools(client);
  console.log('\nThe official MCP client, on `tabmux mcp`, lists:');
  for (const { name } of tools) console.log(`  ${name}`);
  console.log(`\nTask: ${TASK}`);
  let step = 0;
  async function call(site, name, args) {
    console.log(`\n${++step}. ${name} ${JSON.stringify(args)}`);
    if (!headless) await pages[site].bringToFront();
    const answered = name in ANSWERS && answerAsTheUser(browser, ANSWERS[name]);
    const [result] = await Promise.all([client.callTool({ name, arguments: args }), answered]);
    const [{ text }] = result.content;
    if (result.isError) throw new Error(text);
    console.log(`   → ${name.startsWith('page_') ? text.replaceAll('\n', '\n     ') : shorten(text)}`);
    if (!headless) await pause(1200);
    return result;
  }
  await joinTheHike(async (site, tool, args) => {
    const { name } = tools.find(({ _meta }) => _meta['tabmux/name'] === tool);
    return (await call(site, name, args)).structuredContent;
  });
  console.log('\nThe club’s site has no tools, so the agent asks for control of it.');
  const atClub = (name, args) => call('club', name, args);
  const done = await signUp(atClub, { url: pages.club.url() });
  console.log('\nThat worked, so the agent keeps it as a tool.');
  const tool = await teach(atClub, done);
  runCommand(home, 'sites', 'control', pages.club.url(), '--off');
  console.log('\nControl is off again. The tool needs none, and is one call.');
  await atClub(tool, { walker: 'My sister' });
}

async function checkPages(pages) {
  console.log('\nThe pages now show:');
  for (const [site, [selector, text]] of Object.entries(EFFECTS)) {
    await pages[site].locator(selector).getByText(text).waitFor();
    console.log(`  ${site.padEnd(9)} ${text}`);
  }
}

/** `cargo xtask demo` builds it while the task runs. */
async function waitForSdk() {
  const isBuilt = () => existsSync(built('sdk/package.json'));
  if (!isBuilt()) console.log('\nBuilding the page SDK…');
  while (!isBuilt()) await pause(200, undefined, { ref: false });
}

function printConnection(home) {
  const server = { command: BINARY, args: ['mcp'], env: { TABMUX_HOME: home } };
  console.log(`
The browser stays open: its Tabmux button shows the side panel. To connect an agent to it:

  Claude Code   claude mcp add tabmux-demo --env TABMUX_HOME="${home}" -- "${BINARY}" mcp
  Codex         codex mcp add tabmux-demo --env TABMUX_HOME="${home}" -- "${BINARY}" mcp
  Others        ${JSON.stringify({ mcpServers: { 'tabmux-demo': server } })}

Close the browser or press Ctrl-C to end the demo and delete its profile.`);
}

/** `atEnd` takes each thing to undo. */
async function demo(atEnd) {
  const home = mkdtempSync(join(tmpdir(), 'tabmux-demo-'));
  atEnd(() => rmSync(home, { recursive: true, force: true, maxRetries: 10 }));
  const sites = await startSites();
  atEnd(sites.stop);
  const browser = await launchBrowser(home, { headless });
  atEnd(() => browser.close());
  const closed = new Promise((resolve) => browser.on('close', resolve));

  console.log(`Chromium is running${headless ? ' headless' : ''} with a throw-away profile. Its tabs:`);
  const pages = {};
  for (const site of Object.keys(EFFECTS)) {
    pages[site] = await browser.newPage();
    await pages[site].goto(sites[site].url);
    console.log(`  ${sites[site].url}`);
  }
  const client = await connectClient(home);
  atEnd(() => client.close());
  await runTask(client, browser, pages, home);
  await checkPages(pages);
  await waitForSdk();
  const sdkDemo = await startSdkDemo();
  atEnd(sdkDemo.stop);
  await (await browser.newPage()).goto(sdkDemo.url);
  console.log(`\nThe page SDK, which needs no extension, has a demo of its own at ${sdkDemo.url}`);
  if (headless) return;
  await pages.shop.bringToFront();
  printConnection(home);
  await closed;
}

const cleanUps = [];
try {
  await Promise.race([demo((cleanUp) => cleanUps.unshift(cleanUp)), once(process, 'SIGINT'), once(process, 'SIGTERM')]);
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
