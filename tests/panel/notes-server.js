// A local MCP server with one thing of each kind.

import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'notes', version: '1' });
const text = (value) => ({ type: 'text', text: value });
const note = (uri, value) => ({ contents: [{ uri: uri.href, text: value }] });

server.registerTool('process_id', { description: 'Gives the id of this process' }, () => ({
  content: [text(`process ${process.pid}`)],
}));
server.registerResource('index', 'notes://index', { description: 'All notes' }, (uri) => note(uri, 'Two notes'));
server.registerResource(
  'note',
  new ResourceTemplate('notes://note/{title}', { list: undefined }),
  { description: 'One note' },
  (uri, { title }) => note(uri, `The note ${decodeURIComponent(title)}`),
);
server.registerPrompt(
  'summarise',
  { description: 'Sums up a topic', argsSchema: { topic: z.string() } },
  ({ topic }) => ({
    messages: [{ role: 'user', content: text(`Summarise ${topic}`) }],
  }),
);

await server.connect(new StdioServerTransport());
console.error(`notes is ready as process ${process.pid}`);
