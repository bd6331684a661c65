// A small MCP server: the almanac of a fictional garden.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

const SOWING = { moonbeans: 'March', 'glass lettuce': 'April', 'thunder radish': 'June' };
const CALENDAR = Object.entries(SOWING)
  .map(([plant, month]) => `${month}: ${plant}`)
  .join('\n');

function almanac() {
  const server = new McpServer({ name: 'almanac', version: '1' });
  server.registerTool(
    'when_to_sow',
    { description: 'The month in which to sow a plant.', inputSchema: { plant: z.enum(Object.keys(SOWING)) } },
    ({ plant }) => ({ content: [{ type: 'text', text: `Sow ${plant} in ${SOWING[plant]}.` }] }),
  );
  server.registerResource('calendar', 'almanac://calendar', { mimeType: 'text/plain' }, (uri) => ({
    contents: [{ uri: uri.href, text: CALENDAR }],
  }));
  server.registerPrompt('plan_bed', { argsSchema: { size: z.string() } }, ({ size }) => ({
    messages: [
      { role: 'user', content: { type: 'text', text: `Plan a bed of ${size} by this calendar:\n${CALENDAR}` } },
    ],
  }));
  return server;
}

/** Streamable HTTP without sessions. */
export async function serveAlmanac(request, response) {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const server = almanac();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on('close', () => server.close());
  await server.connect(transport);
  return transport.handleRequest(request, response);
}
