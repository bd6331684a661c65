// Tokens, workers and clients with no browser and no SDK.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { WebSocket } from 'ws';

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

export function jwt(header, claims, signer) {
  const signed = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${signed}.${signer(signed).toString('base64url')}`;
}

export const hs256 = (secret, claims, header) =>
  jwt({ alg: 'HS256', ...header }, claims, (text) => createHmac('sha256', secret).update(text).digest());

export async function dial(proxy, options) {
  const socket = new WebSocket(proxy.wsUrl, options);
  await once(socket, 'open');
  const closed = once(socket, 'close').then(([code, reason]) => `${code} ${reason}`);
  return Object.assign(socket, { closed, say: (message) => socket.send(JSON.stringify(message)) });
}

/** A worker whose tools each give a fixed answer, or that of a function. `heard` has all that it got. */
export async function worker(proxy, token, answers = {}, { mcpFe = false } = {}) {
  const socket = await dial(proxy);
  socket.heard = [];
  socket.on('message', async (data) => {
    const message = JSON.parse(data);
    const { id, method, params, type, jsonrpc } = message;
    socket.heard.push(message);
    if (!id || (mcpFe ? jsonrpc !== '2.0' : type !== 'mcp_request')) return;
    const tools = [
      { name: 'no_schema' },
      ...Object.keys(answers).map((name) => ({ name, inputSchema: { type: 'object' } })),
    ];
    const answer = answers[params.name] ?? null;
    const text = JSON.stringify(typeof answer === 'function' ? await answer(params.arguments) : answer);
    const result = method === 'tools/list' ? { tools } : { content: [{ type: 'text', text }] };
    socket.say({ ...(mcpFe ? { jsonrpc } : { type: 'mcp_response' }), id, result });
  });
  socket.say({ type: mcpFe ? 'AUTH' : 'auth', token });
  socket.greeting = JSON.parse((await once(socket, 'message'))[0]);
  return socket;
}

export function post(proxy, token, { headers, method = 'tools/list', params, id = 1 } = {}) {
  return fetch(proxy.mcpUrl, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: method.startsWith('notifications/') ? undefined : id, method, params }),
  });
}
