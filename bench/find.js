// `find_tools` through the real host, on the labelled set of crates/pure/toolset.

import { readFileSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { listed, StandIn } from '../tests/host/stand-in.js';
import { Home } from '../tests/support/home.js';
import { fromRoot } from '../tests/support/paths.js';
import { median, timed, until } from './timing.js';

const TOOLS = 10_000;

const read = (name) => readFileSync(fromRoot(`crates/pure/toolset/tests/finding/${name}`), 'utf8').trimEnd();
const rows = (text) => text.split('\n').map((line) => line.split('\t'));

/** Each copy is on sites of its own. Every argument gets a description, as real ones have. */
function catalog(copy) {
  return read('tools.txt')
    .split('\n\n')
    .flatMap((site) => {
      const [[given], ...tools] = rows(site);
      const origin = given.replace('server:', 'https://').replace('://', copy ? `://copy${copy}.` : '://');
      return tools.map(([name, description, parameters = '']) => {
        const argument = (key) => [key, { type: 'string', description: `The ${key} for ${name}. ${description}` }];
        const properties = Object.fromEntries(parameters.split(',').filter(Boolean).map(argument));
        return listed(name, { origin, description, inputSchema: { type: 'object', properties } });
      });
    });
}

export default async function measure() {
  const home = new Home();
  const tools = [0, 1, 2, 3, 4, 5].flatMap(catalog).slice(0, TOOLS);
  const browser = await StandIn.start(home, { tools });
  try {
    const agent = await home.connect(['--max-tools', '10']);
    await until(async () => (await agent.mcp.listTools()).tools.length === 10, 'the tools are there');
    const [times, tokens] = [[], []];
    for (const [query] of rows(read('held-out.txt'))) {
      let answer;
      times.push(await timed(async () => (answer = await agent.call('find_tools', { query, limit: 5 }))));
      if (answer.structuredContent.searched < TOOLS) throw new Error(answer.text);
      tokens.push(countTokens(answer.text));
    }
    return [
      { measure: '`find_tools` among 10,000, p50', unit: 'ms', value: median(times), target: 20 },
      { measure: 'The first search, which reads them', unit: 'ms', value: times[0] },
      { measure: 'Its answer at `limit: 5`, largest', unit: 'tokens', value: Math.max(...tokens), target: 1500 },
    ];
  } finally {
    await browser.close();
    await home.remove();
  }
}
