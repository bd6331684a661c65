// Frames, and the `tools` permissions policy.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { oneTool } from '../support/toolbox.js';
import { eventually, expect, expectNames, test } from './fixtures.js';

/** Registers a tool, and leaves the outcome in `window.outcome`. */
function offer(name) {
  const registering = document.modelContext.registerTool({
    name,
    description: 'A tool',
    execute: () => `${name} in ${window.origin}`,
  });
  window.outcome = registering.then(
    () => 'registered',
    (error) => error.name,
  );
}

const iframe = (url, attributes = '') => `<iframe src="${url}" ${attributes}></iframe>`;
const outcomeAt = (page, url) => page.frame({ url }).evaluate(() => outcome);

test('same-origin frames offer tools, each once, until they go', async ({ visit, agent, site }) => {
  const inline = `<iframe srcdoc="<script>(${offer})('inline')</script>"></iframe>`;
  const page = await visit(offer, { data: 'top', body: iframe(site.page(offer, { data: 'child' })) + inline });

  await expectNames(agent, site, ['child', 'inline', 'top']);
  expect((await agent.run(site, 'inline')).text).toBe(`inline in ${site.origin}`);
  const ranByPage = await page.evaluate(async () => {
    const tools = await document.modelContext.getTools();
    return Promise.all(tools.map((tool) => document.modelContext.executeTool(tool)));
  });
  expect(ranByPage).toEqual(['child', 'inline', 'top'].map((name) => `${name} in ${site.origin}`));

  await page.evaluate(() => document.querySelector('iframe').remove());
  await expectNames(agent, site, ['inline', 'top']);
});

test('a window that was touched while still blank works once it has loaded', async ({ visit, agent, site }) => {
  const data = [site.page(offer, { data: 'framed' }), site.page(offer, { data: 'opened' })];
  await visit(
    ([framed, opened]) => {
      const frame = document.body.appendChild(Object.assign(document.createElement('iframe'), { src: framed }));
      window.touched = [frame.contentWindow, open(opened)].map((blank) => blank.navigator.modelContext);
    },
    { data },
  );
  await expectNames(agent, site, ['framed', 'opened']);
});

test('a cross-origin frame needs allow="tools", and is listed under its own origin', async ({
  visit,
  agent,
  site,
  newSite,
}) => {
  const other = await newSite();
  const attributes = {
    bare: 'allow="camera; tools"',
    named: `allow="tools ${other.origin}"`,
    anyone: 'allow="tools *"',
    absent: '',
    elsewhere: 'allow="tools https://example.com"',
    self: `allow="tools 'self'"`,
  };
  const urls = Object.fromEntries(Object.keys(attributes).map((name) => [name, other.page(offer, { data: name })]));
  urls.none = site.page(offer, { data: 'none' });
  attributes.none = `allow="tools 'none'"`;
  const page = await visit(undefined, {
    body: Object.keys(urls)
      .map((name) => iframe(urls[name], attributes[name]))
      .join(''),
  });

  for (const name of ['absent', 'elsewhere', 'self', 'none'])
    expect(await outcomeAt(page, urls[name]), name).toBe('NotAllowedError');
  await expectNames(agent, other, ['anyone', 'bare', 'named']);
  expect((await agent.run(other, 'bare')).text).toBe(`bare in ${other.origin}`);
  expect(await agent.names(site)).toEqual([]);
});

test('a frame cannot pass on what it was not given', async ({ visit, agent, newSite }) => {
  const [middle, inner] = [await newSite(), await newSite()];
  const [granted, smuggled] = ['granted', 'smuggled'].map((data) => inner.page(offer, { data }));
  const wrap = (url) => middle.page(undefined, { body: iframe(url, 'allow="tools"') });
  const page = await visit(undefined, { body: iframe(wrap(granted), 'allow="tools"') + iframe(wrap(smuggled)) });

  expect(await outcomeAt(page, smuggled)).toBe('NotAllowedError');
  await expectNames(agent, inner, ['granted']);
});

test('a frame in a shadow tree is vouched for too', async ({ visit, agent, newSite }) => {
  const other = await newSite();
  const data = iframe(other.page(offer, { data: 'shaded' }), 'allow="tools"');
  await visit((html) => (document.body.attachShadow({ mode: 'closed' }).innerHTML = html), { data });
  await expectNames(agent, other, ['shaded']);
});

test("a frame follows its own site's rule, and an opaque origin gets nothing", async ({
  chrome,
  visit,
  agent,
  site,
  newSite,
}) => {
  const blocked = await newSite();
  expect(await chrome.home.cli('sites', 'block', blocked.origin)).toMatchObject({ code: 0 });
  const urls = [blocked.page(offer, { data: 'blocked' }), site.page(offer, { data: 'sandboxed' })];
  const page = await visit(undefined, {
    body: iframe(urls[0], 'allow="tools"') + iframe(urls[1], 'allow="tools *" sandbox="allow-scripts"'),
  });
  for (const url of urls) await outcomeAt(page, url);
  await page.evaluate(offer, 'top');

  await expectNames(agent, site, ['top']);
  const listed = JSON.stringify(await agent.mcp.listTools());
  expect(listed).not.toMatch(/__blocked|sandboxed/);
});

test('each file is a site of its own, and agents learn no path until it is allowed', async ({ chrome, agent }) => {
  const [first, second] = ['first', 'second'].map((name) => {
    const file = join(chrome.home.dir, `${name}.html`);
    writeFileSync(file, `<script>(${oneTool})('${name}')</script>`);
    return { origin: pathToFileURL(file).href };
  });
  for (const { origin } of [first, second]) await chrome.open(origin);
  await eventually(async () => JSON.parse((await agent.call('list_tabs')).text).waiting).toContain('file://');
  expect(await chrome.home.cli('sites', 'allow', first.origin)).toMatchObject({ code: 0 });
  expect((await agent.run(first, 'first')).text).toBe('first');
  expect((await agent.call('list_tabs')).text).not.toContain('second');
});

for (const [policy, expected] of [
  ['tools=()', []],
  ['camera=(self), tools=(), usb=(self)', []],
  ['tools=("https://other.example")', []],
  ['camera=(),tools=(self)', ['child', 'top']],
  ['devtools=(), tools=*', ['child', 'guest', 'top']],
]) {
  test(`Permissions-Policy: ${policy}`, async ({ chrome, agent, site, newSite }) => {
    const [guest, later] = [await newSite(), await newSite()];
    await chrome.open(later.page(oneTool, { data: 'before' }));
    await agent.tool(later, 'before');
    const body =
      iframe(site.page(offer, { data: 'child' })) + iframe(guest.page(offer, { data: 'guest' }), 'allow="tools"');
    const page = await chrome.open(site.page(offer, { data: 'top', body, headers: { 'permissions-policy': policy } }));
    await Promise.all(page.frames().map((frame) => frame.evaluate(() => outcome)));
    await chrome.open(later.page(oneTool, { data: 'after' }));
    await agent.tool(later, 'after');
    await eventually(async () => [...(await agent.names(site)), ...(await agent.names(guest))].sort()).toEqual(
      expected,
    );
  });
}
