import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../../tests/support/agent.js';
import { fromRoot } from '../../tests/support/paths.js';
import { Bridge } from './bridge.js';

const SERVER = fromRoot('bench/node_modules/chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js');

/** `chrome-devtools-mcp`, on the browser's own WebMCP. Page tools are reached through its tools. */
export class DevTools extends Bridge {
  name = 'devtools';

  prepare(profile) {
    this.profile = profile;
    this.home.env.CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS = '1';
    return { args: ['--enable-features=WebMCP', '--remote-debugging-port=0'] };
  }

  get command() {
    const [port] = readFileSync(join(this.profile, 'DevToolsActivePort'), 'utf8').split('\n');
    const flags = ['--categoryExperimentalWebmcp', '--no-usage-statistics', '--no-performance-crux'];
    return [process.execPath, SERVER, '--browserUrl', `http://127.0.0.1:${port}`, ...flags];
  }

  async list() {
    const use = (name, args = {}) => this.client.callTool({ name, arguments: args });
    const pages = textOf(await use('list_pages'))
      .split('\n')
      .filter((line) => line.includes(this.site.origin));
    const toolsOf = async (pageId) => {
      const listed = textOf(await use('list_webmcp_tools', { pageId })).matchAll(/^name="(\w+)"/gm);
      const call = (toolName) => (args) =>
        use('execute_webmcp_tool', { pageId, toolName, input: JSON.stringify(args) });
      return [...listed].map(([, name]) => ({ name, call: call(name) }));
    };
    return (await Promise.all(pages.map((line) => toolsOf(Number.parseInt(line))))).flat();
  }
}
