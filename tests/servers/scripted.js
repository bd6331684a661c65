// An MCP server that says whatever a test tells it to, on any transport. It uses no SDK, which would stop it.
// In a scripted answer, `$ID` stands for the request's id and `$FF` for a byte that is not UTF-8.
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';

const TOOLS = ['say', 'script', 'counts', 'hold', 'release'].map((name) => ({
  name,
  description: name,
  inputSchema: { type: 'object' },
}));

export const result = (value) =>
  `{"jsonrpc":"2.0","id":$ID,"result":${typeof value === 'string' ? value : JSON.stringify(value)}}`;
export const error = (value, id = '$ID') => `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify(value)}}`;
export const text = (value) => result({ content: [{ type: 'text', text: value }] });

export class Scripted {
  counts = {};
  #release = [];

  /** `answers` has, by method or by `method cursor`, an answer or a list of them to give in turn. */
  constructor(answers = {}) {
    this.answers = answers;
  }

  /** Gives an answer: its text, or `{status, headers, body}`. */
  async #answer({ method, params: { name, arguments: args, cursor, requestState } = {} }) {
    this.counts[method] = (this.counts[method] ?? 0) + 1;
    const scripted = this.answers[`${method} ${cursor}`] ?? this.answers[method];
    if (scripted) return Array.isArray(scripted) ? (scripted.length > 1 ? scripted.shift() : scripted[0]) : scripted;
    if (method === 'tools/list') return result({ tools: TOOLS });
    if (method === 'initialize') {
      return result({
        protocolVersion: '2025-06-18',
        capabilities: { tools: {}, resources: {}, prompts: {} },
        serverInfo: { name: 'scripted', version: '1' },
      });
    }
    if (name === 'say') return args.after?.[requestState] ?? args.answer;
    if (name === 'script') Object.assign(this.answers, args);
    if (name === 'hold') await new Promise((resolve) => this.#release.push(resolve));
    if (name === 'release') for (const release of this.#release.splice(0)) release();
    return name ? text(JSON.stringify(this.counts)) : result({});
  }

  /** Gives `{status, headers, lines}`, with no lines for a notification. */
  async hear(message) {
    if (message.id === undefined) return { status: 202, lines: [] };
    const answer = await this.#answer(message);
    const { body = '', ...rest } = typeof answer === 'string' ? { body: answer } : answer;
    const bytes = (line) =>
      Buffer.from(
        Buffer.from(line.replaceAll('$ID', message.id)).toString('latin1').replaceAll('$FF', '\xff'),
        'latin1',
      );
    return { ...rest, lines: body.split('\n').map(bytes) };
  }
}

const events = (lines) => Buffer.concat(lines.flatMap((line) => [Buffer.from('data: '), line, Buffer.from('\n\n')]));
const STREAM = { 'content-type': 'text/event-stream' };

/** Serves one on a site, as `json`, `stream` or `sse`, and gives its entry. `refuse` may answer a request in its stead. */
export function serve(site, transport, server, { path = '/mcp', refuse = () => {} } = {}) {
  let stream;
  let sessions = 0;
  site.route(path, async (request, response) => {
    const query = new URL(request.url, site.origin).searchParams;
    const message = request.method === 'POST' ? await json(request) : {};
    const refusal = refuse({
      ...message,
      headers: request.headers,
      session: request.headers['mcp-session-id'] ?? query.get('session'),
    });
    if (refusal)
      return response.writeHead(refusal.status, refusal.headers).end(refusal.body?.replace('$ID', message.id));
    if (transport === 'sse' && request.method === 'GET') {
      stream = response.writeHead(200, STREAM);
      return stream.write(`event: endpoint\ndata: ${path}?session=${++sessions}\n\n`);
    }
    if (request.method !== 'POST' || (transport === 'sse' && !query.has('session')))
      return response.writeHead(405).end();

    const { status, headers, lines } = await server.hear(message);
    const session = message.method === 'initialize' && transport !== 'sse' && { 'mcp-session-id': ++sessions };
    if (status) response.writeHead(status, headers).end(Buffer.concat(lines));
    else if (transport === 'json')
      response.writeHead(200, { 'content-type': 'application/json', ...session }).end(lines.at(-1));
    else if (transport === 'stream') response.writeHead(200, { ...STREAM, ...session }).end(events(lines));
    else stream.write(events(lines), () => response.writeHead(202).end());
  });
  return { url: `http://127.0.0.1:${site.port}${path}`, share: true };
}

if (process.argv[1] === import.meta.filename) {
  const server = new Scripted(JSON.parse(process.argv[2] ?? '{}'));
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const { lines } = await server.hear(JSON.parse(line));
    for (const bytes of lines) process.stdout.write(Buffer.concat([bytes, Buffer.from('\n')]));
  });
}
