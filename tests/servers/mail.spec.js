import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { mergeTests } from '@playwright/test';
import { startSites } from '../../examples/sites/server.js';
import { TOKEN, test as withHost } from '../host/fixtures.js';
import { Agent } from '../support/agent.js';
import { FILESYSTEM, configure, expect, node, run, test as withServers } from './fixtures.js';

const test = mergeTests(withServers, withHost).extend({
  mail: async ({}, use) => {
    const { mail, stop } = await startSites();
    await use(mail);
    await stop();
  },
});

const CLIENTS = {
  stdio: (home) => home.connect(),
  async HTTP(home, serve) {
    const agent = new Agent(new Client({ name: 'over-http', version: '1' }));
    const requestInit = { headers: { authorization: `Bearer ${TOKEN}` } };
    await agent.mcp.connect(new StreamableHTTPClientTransport(await serve(home), { requestInit }));
    return agent;
  },
};

for (const [transport, connect] of Object.entries(CLIENTS)) {
  test(`one client reads a file through a local server and mails it from a tab, over ${transport}`, async ({
    chrome,
    view,
    mail,
    serve,
  }) => {
    const folder = join(chrome.home.dir, transport);
    const [path, list] = [join(folder, 'packing.txt'), `Headlamp, map & crêpes (${transport})`];
    mkdirSync(folder);
    writeFileSync(path, list);
    configure(chrome.home, { files: node(FILESYSTEM, folder) });
    await view.shows('files', 'running');
    const page = await chrome.open(mail.url);

    const agent = await connect(chrome.home, serve);
    const { text } = await run(agent, 'files__read_text_file', { path });
    await agent.run(mail, 'send_email', { to: 'club@owlridge.example', subject: 'Packing list', body: text });
    await expect(page.locator('#sent')).toContainText(list);
    await agent.mcp.close();
    await view.page.bringToFront();
  });
}
