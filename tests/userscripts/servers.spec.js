// A script that is an MCP server on the Tab Transport.
import { bell, eventually, expect, matching, test, userscript } from './support.js';

for (const [grant, listen] of [
  ['none', 'listener'],
  ['none', 'handler'],
  ['GM_getValue', 'listener'],
  ['GM_getValue', 'handler'],
]) {
  test(`with @grant ${grant} and a ${listen}, only the present version runs`, async ({
    chrome,
    agent,
    site,
    scripts,
  }) => {
    const page = await chrome.open(site.page());
    for (const version of ['1', '2']) {
      const source = userscript('Bell', [matching(site), `@grant ${grant}`], bell, { version, listen });
      expect((await scripts.add(source)).stderr).toMatch(/It has 1 tool: \S*ring/);
      await eventually(() => agent.tools(site)).toMatchObject([{ description: version }]);
      await agent.run(site, 'ring');
    }
    await expect(page).toHaveTitle('Test page12');
    await scripts.removeAll();
    await eventually(() => agent.names(site)).toEqual([]);
  });
}

test('two servers on one channel are withheld until a reload', async ({ chrome, agent, site, scripts }) => {
  const page = await chrome.open(site.page());
  const add = (version) => scripts.add(userscript('Bell', [matching(site)], bell, { version, listen: 'prototype' }));
  await add('1');
  await agent.tool(site, 'ring');
  await add('2');
  await eventually(async () => (await chrome.home.cli('lint', site.origin)).stdout).toContain('Reload the page');
  expect(await agent.names(site)).toEqual([]);
  await page.reload();
  await agent.run(site, 'ring');
  await expect(page).toHaveTitle('Test page2');
});
