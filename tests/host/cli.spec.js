import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, expect, test } from './fixtures.js';

const saying = (words) => expect.stringContaining(words);

function shop() {
  let orders = 0;
  const inputSchema = {
    type: 'object',
    properties: { item: { type: 'string', description: 'What to buy' } },
    required: ['item'],
  };
  window.price = 3;
  document.modelContext.registerTool({
    name: 'buy',
    description: 'Orders one item from the shop.',
    inputSchema,
    execute({ item }) {
      if (item === 'moon') throw new Error('Out of stock');
      return { order: ++orders, lines: [{ item, price: window.price }] };
    },
  });
}

test('wrong usage exits with 2 and names the cause', async ({ home }) => {
  for (const [args, cause] of [
    [['call'], 'NAME'],
    [['call', 'x', '{oops'], 'JSON object'],
    [['call', 'x', '[]'], 'JSON object'],
    [['sites', 'allow', 'not a site'], 'is not a site'],
    [['mcp', '--plain-names'], '--site'],
    [['mcp', '--plain-names', '--site', 'a.example', '--site', 'b.example'], 'exactly one'],
    [['mcp', '--max-tools', '3'], '--max-tools'],
  ]) {
    expect(await home.cli(...args)).toEqual({ code: 2, stdout: '', stderr: saying(cause) });
  }
});

test('help has examples, and completions know the commands', async ({ home }) => {
  for (const command of ['mcp', 'serve', 'tools', 'call', 'sites', 'lint', 'replay', 'doctor', 'completions']) {
    expect((await home.cli(command, '--help')).stdout).toMatch(new RegExp(`Examples:\n.*tabmux ${command}`));
  }
  for (const shell of ['bash', 'zsh', 'fish', 'powershell'])
    expect((await home.cli('completions', shell)).stdout).toContain('plain-names');
});

test('an unusable replay file is refused with its cause', async ({ home }) => {
  const path = join(home.dir, 'calls.json');
  for (const [content, cause] of [
    ['{\n"version": 1,\n"calls": [}', 'line 3'],
    ['{"version": 2, "steps": []}', 'version 2'],
    ['{"version": 1, "calls": []}', 'no calls'],
    ['{"version": 1, "calls": [{"site": "a.example", "tool": "t", "expected": 1}]}', 'expected'],
  ]) {
    writeFileSync(path, content);
    expect(await home.cli('replay', path)).toMatchObject({ code: 2, stderr: saying(cause) });
  }
});

test('doctor names the first broken link', async ({ home }) => {
  const profile = ['--user-data-dir', join(home.dir, 'profile')];
  const broken = async () =>
    JSON.parse((await home.cli('doctor', '--json', ...profile)).stdout).find((check) => check.status === 'broken');
  expect(await broken()).toMatchObject({ link: 'registration', fix: saying('tabmux install') });
  await home.cli('install', ...profile);
  expect(await broken()).toMatchObject({ link: 'extension', fix: saying('Open the browser') });

  const [manifest, path] = [join(profile[1], 'NativeMessagingHosts/dev.tabmux.host.json'), join(home.dir, 'bad-host')];
  writeFileSync(path, '#!/bin/sh\necho "a library is missing" >&2\nexit 3\n', { mode: 0o755 });
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest)), path }));
  expect(await broken()).toMatchObject({
    link: 'host',
    detail: expect.stringMatching(/exits at launch.*a library is missing/),
  });
});

test.describe('with a real page', () => {
  test('tools, call, sites and doctor', async ({ chrome, agent, site }) => {
    await chrome.open(site.page(shop));
    const { name } = await agent.tool(site, 'buy');
    const { home } = chrome;
    expect(JSON.parse((await home.cli('tools', '--json')).stdout)).toContainEqual(expect.objectContaining({ name }));
    expect((await home.cli('tools')).stdout).toContain(`${name}\t${site.origin}\tOrders one item`);
    expect(await home.cli('call', name, '{"item": "tea"}')).toMatchObject({
      code: 0,
      stdout: '{"order":1,"lines":[{"item":"tea","price":3}]}\n',
    });
    expect(await home.cli('call', name, '{"item": "moon"}')).toMatchObject({ code: 1, stdout: saying('Out of stock') });
    expect(await home.cli('doctor', '--user-data-dir', chrome.profile)).toMatchObject({
      code: 0,
      stdout: saying(`${site.origin} answers`),
    });

    expect(await home.cli('sites', 'block', `${site.origin}/any/path`)).toMatchObject({ code: 0 });
    expect(JSON.parse((await home.cli('sites', '--json')).stdout)).toContainEqual(
      expect.objectContaining({ origin: site.origin, rule: 'block' }),
    );
    expect(await home.cli('call', name, '{"item": "tea"}')).toMatchObject({ code: 1 });
  });

  test('lint passes a repaired tool and fails a rejected one', async ({ chrome, agent, site }) => {
    const page = await chrome.open(site.page(shop));
    await page.evaluate(() => {
      const inputSchema = { type: 'object', properties: { tags: { type: 'array' } } };
      return document.modelContext.registerTool({
        name: 'tag',
        description: 'Tags the latest order.',
        inputSchema,
        execute() {},
      });
    });
    await agent.tool(site, 'tag');
    expect(await chrome.home.cli('lint', site.origin)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/warning tag: .*\n +fix: /),
    });

    await page
      .evaluate(async () => document.modelContext.registerTool({ name: 'idle', description: 'Has no function.' }))
      .catch(() => {});
    await eventually(async () => (await chrome.home.cli('lint', site.origin)).code).toBe(1);
    expect(JSON.parse((await chrome.home.cli('lint', site.origin, '--json')).stdout)[0]).toMatchObject({
      tool: 'idle',
      severity: 'error',
    });
  });

  test('replay passes, then shows what changed', async ({ chrome, agent, site }) => {
    const page = await chrome.open(site.page(shop));
    await agent.tool(site, 'buy');
    const path = join(chrome.home.dir, 'calls.json');
    const file = `\uFEFF// Saved on Windows.
      { "version": 1, "ignore": ["order"], "calls": [
        { "site": "${site.origin}", "tool": "buy", "arguments": { "item": "tea" }, "expect": { "order": 9, "lines": [{ "item": "tea", "price": 3 }] } },
        { "site": "${site.origin}", "tool": "buy", "arguments": { "item": "moon" }, "fails": true, "expect": "<any>Out of stock<any>" },
      ] }`;
    writeFileSync(path, file.replaceAll('\n', '\r\n'));
    expect(await chrome.home.cli('replay', path)).toMatchObject({ code: 0, stdout: saying('2 passed, 0 failed') });
    await page.evaluate(() => (window.price = 4));
    expect(await chrome.home.cli('replay', path)).toMatchObject({
      code: 1,
      stdout: saying('lines.0.price: expected 3, got 4'),
    });
    expect(await chrome.home.cli('replay', path, '--ignore', 'lines.*.price')).toMatchObject({ code: 0 });
  });
});
