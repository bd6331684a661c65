// How soon a saved userscript's tools reach an MCP client, under `tabmux script add --watch`.

import { Browser } from '../tests/support/browser.js';
import { Home } from '../tests/support/home.js';
import { Site } from '../tests/support/site.js';
import { allowUserScripts, matching, offering, Scripts, userscript } from '../tests/userscripts/support.js';
import { timed, until } from './timing.js';

export default async function measure({ quick }) {
  const [browser, site] = [await Browser.launch(new Home()), await Site.start()];
  const scripts = new Scripts(browser.home);
  try {
    await allowUserScripts(browser);
    await browser.open(site.page());
    const agent = await browser.home.connect();
    const version = (round) => userscript('Watched', [matching(site)], offering(`tool_${round}`));
    const listed = (round) =>
      until(async () => `${await agent.names(site)}` === `tool_${round}`, 'only the new tool is listed');
    const watcher = scripts.watch(version(0));
    await listed(0);
    const samples = [];
    for (let round = 1; round <= (quick ? 3 : 15); round++)
      samples.push(await timed(() => (watcher.save(version(round)), listed(round))));
    return [
      {
        measure: 'Saving a watched userscript to its new tools, slowest',
        unit: 'ms',
        value: Math.max(...samples),
        target: 1000,
      },
    ];
  } finally {
    scripts.stopWatching();
    await browser.close();
    await browser.home.remove();
    site.stop();
  }
}
