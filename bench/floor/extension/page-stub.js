// The page itself is the MCP server, so that every hop on the way is a pipe.
{
  const tools = new Map();
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'floor', version: '1' },
    }),
    'tools/list': () => ({ tools: [...tools.values()] }),
    'tools/call': ({ name, arguments: input }) => tools.get(name).execute(input),
  };

  const send = (messages) => {
    const detail = messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
    document.dispatchEvent(new CustomEvent('floor-up', { detail }));
  };

  document.addEventListener('floor-down', ({ detail }) => {
    const requests = detail
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((message) => 'id' in message);
    send(requests.map(({ id, method, params }) => ({ id, result: methods[method](params) })));
  });

  document.modelContext = {
    registerTool(tool) {
      tools.set(tool.name, tool);
      send([{ method: 'notifications/tools/list_changed' }]);
    },
  };
}
