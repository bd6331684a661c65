import { workerClient as client } from './sdk/index.js';

const show = (id, text) => (document.getElementById(id).textContent = text);

/** Enables a button, and shows in `output` what its action gives or throws. */
function offer(id, output, action) {
  const button = document.getElementById(id);
  button.disabled = false;
  button.onclick = async () => {
    const text = await action().catch((error) => error.message);
    if (text !== undefined) show(output, text);
  };
}

const toolLines = (tools) => tools.map(({ name, description }) => `${name}: ${description}`).join('\n');

function showDiagnostics() {
  const { attempts, log } = client.diagnostics;
  show('worker-kind', client.workerKind ?? 'none');
  show('connection', client.getConnectionStatus().state);
  show('attempts', attempts.map(({ kind, url, error }) => `${kind} ${url}: ${error ?? 'started'}`).join('\n'));
  show('log', log.slice(-12).join('\n'));
}

// A real site's own backend issues this token to its signed-in user.
const { backendWsUrl, mcpUrl, token } = await (await fetch('session.json')).json();
const headers = { Authorization: `Bearer ${token}` };
const { worker, workerUrl } = Object.fromEntries(new URLSearchParams(location.search));

client.addEventListener('log', showDiagnostics);
await client.init({ backendWsUrl, token, worker, workerUrl, debug: true });
showDiagnostics();

await client.registerTool({
  name: 'set_banner',
  description: 'Shows a short text in the banner of the page.',
  inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  execute({ text }) {
    show('banner', text);
    return 'The banner is set.';
  },
});
show('client-settings', JSON.stringify({ type: 'http', url: mcpUrl, headers }, null, 2));
offer('call-through-proxy', 'banner', async () => {
  const proxy = await client.connectMcp(mcpUrl, { headers });
  const text = `Set through the proxy at ${new Date().toLocaleTimeString()}.`;
  const result = await proxy.callTool('set_banner', { text, tabId: client.tabId }).finally(() => proxy.close());
  return result.isError ? result.content[0].text : undefined;
});

offer('list-proxy-tools', 'proxy-tools', async () => {
  const proxy = await client.connectMcp(mcpUrl, { headers });
  return toolLines(await proxy.listTools().finally(() => proxy.close()));
});

client.startTracking();
const eventLine = ({ timestamp, type, path, elementId, elementText }) =>
  `${new Date(timestamp).toLocaleTimeString()} ${type} ${path} ${elementText ?? elementId ?? ''}`;
offer('show-events', 'events', async () => (await client.getEvents({ limit: 10 })).map(eventLine).join('\n'));
offer('clear-events', 'events', () => client.clearEvents().then(() => 'No events.'));

const almanac = await client.connectMcp('mcp');
offer('list-tools', 'almanac', async () => toolLines(await almanac.listTools()));
offer(
  'call-tool',
  'almanac',
  async () => (await almanac.callTool('when_to_sow', { plant: 'moonbeans' })).content[0].text,
);
offer('read-resource', 'almanac', async () => (await almanac.readResource('almanac://calendar')).contents[0].text);
offer(
  'get-prompt',
  'almanac',
  async () => (await almanac.getPrompt('plan_bed', { size: '2 m²' })).messages[0].content.text,
);
