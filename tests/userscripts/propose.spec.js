// `propose_script`. Who may propose what, and how often, is in the hub's own tests.
import { allowUserScripts, expect, matching, offering, reviewOf, STRICT_CSP, test, userscript } from './support.js';

const propose = (agent, source) => agent.call('propose_script', { source });
const toolsIn = ({ text }) => JSON.parse(/^Its tools: (.*)/m.exec(text)[1]);

for (const grant of ['none', 'GM_getValue']) {
  test(`with @grant ${grant}, an agent hears of a script's errors and tools, on allowed sites alone`, async ({
    chrome,
    agent,
    site,
    newSite,
    scripts,
  }) => {
    const waiting = await newSite({ remote: true });
    const version = (...code) =>
      userscript('Tides', [matching(site), matching(waiting), `@grant ${grant}`], code.join('\n'));
    expect((await propose(agent, version(offering('tide')))).text).toMatch(/^Installed "Tides".\nNo open tab/);
    for (const each of [site, waiting]) await chrome.open(each.page(null, { headers: STRICT_CSP }));

    const late = `await new Promise((done) => setTimeout(done, 50)); ${offering('moon')}`;
    const first = await propose(agent, version(offering('tide'), late, offering('tide'), 'null.depth;'));
    expect(first.text).toMatch(/Line 9: ".*tide.* already registered/);
    expect(first.text).toContain(`Error on ${site.origin}: Line 10: "TypeError`);
    expect(first.text).not.toContain(String(waiting.port));
    const answers = await Promise.all(toolsIn(first).map((name) => agent.call(name)));
    expect(answers.map(({ text }) => text)).toEqual(['moon', 'tide']);

    const cut = await propose(agent, version(offering('sun'), offering('stars')).slice(0, -20));
    expect(cut).toMatchObject({ isError: true, text: expect.stringContaining('Line 8: SyntaxError') });
    expect(await agent.names(site)).toEqual(['moon', 'tide']);

    const source = version(offering('sun'));
    const { stdout } = await scripts.home.cli('call', 'propose_script', JSON.stringify({ source }));
    expect(stdout).not.toContain('Error');
    expect(toolsIn({ text: stdout })).toEqual([(await agent.tool(site, 'sun')).name]);
  });
}

test('it obeys --site, --tool, --no-control, --max-tools and --plain-names', async ({ chrome, site, scripts }) => {
  await chrome.open(site.page());
  const source = (...header) => userscript('Confined', [matching(site), ...header], offering('tide'));
  for (const flags of [['--no-control'], ['--tool', 'page_read']]) {
    const agent = await chrome.home.connect(flags);
    const through = await agent.call('call_tool', { name: 'propose_script', arguments: { source: source() } });
    expect(through.text).toContain('no tool named');
  }
  const agent = await chrome.home.connect(['--site', site.origin, '--plain-names', '--max-tools', '5']);
  expect((await agent.mcp.listTools()).tools.map(({ name }) => name)).not.toContain('propose_script');
  expect((await propose(agent, source('@match *://*/*'))).text).toContain('confined');
  expect(await scripts.list()).toEqual([]);
  expect(toolsIn(await propose(agent, source()))).toEqual(['tide']);
});

test('it needs a click on loopback too, and a refusal stands', async ({ home, launch, site, ownScripts }) => {
  const browser = await launch({ trustCli: false });
  await allowUserScripts(browser);
  await browser.open(site.page());
  const agent = await home.connect();
  const source = (name) => userscript('Asked', [matching(site)], offering(name));
  const refused = await reviewOf(browser, () => propose(agent, source('unwanted')));
  await expect(refused.window.getByRole('region', { name: 'Review' })).toContainText(/An agent proposes.*unwanted/s);
  await refused.click('Cancel');
  for (const answer of [await refused.started, await propose(agent, source('unwanted'))]) {
    expect(answer).toMatchObject({ isError: true, text: expect.stringContaining('The user declined') });
  }
  expect(await ownScripts.list()).toEqual([]);

  const { started, click } = await reviewOf(browser, () => propose(agent, source('wanted')));
  await click('Install');
  expect((await agent.call(toolsIn(await started)[0])).text).toBe('wanted');
  await expect((await browser.openPanel('calls')).getByText('propose_script')).toHaveCount(3);
});
