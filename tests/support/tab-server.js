/** In the page: the server's end of MCP-B's tab transport. `answer` gives each request's result. */
function serve(answer) {
  const post = (payload) =>
    window.postMessage({ channel: 'mcp-default', type: 'mcp', direction: 'server-to-client', payload }, origin);
  window.addEventListener('message', ({ data: { direction, payload } }) => {
    if (direction !== 'client-to-server') return;
    if (payload === 'mcp-check-ready') post('mcp-server-ready');
    else if (payload.id !== undefined) post({ jsonrpc: '2.0', id: payload.id, result: answer(payload) });
  });
  post('mcp-server-ready');
}

/** A page script that is given `serve`. */
export const withTabServer = (script) => `() => (${script})(${serve})`;
