import { json } from 'node:stream/consumers';
import { ANTHROPIC, COMPLETIONS, GEMINI, RESPONSES } from './formats.js';

export const KEY = 'sk-fictional-0123456789';

const unmarked = (text) => text.replace(/<untrusted[^>]*>\n(.*)\n<\/untrusted>/s, '$1');

/** A provider on a test site. It refuses what the real one would, and answers from a script. */
export class Model {
  requests = [];
  /** How many held streams the client has closed. */
  abandoned = 0;
  #script = [];
  #calls = 0;

  constructor(site, provider) {
    this.provider = provider;
    this.format = { OpenAI: RESPONSES, Anthropic: ANTHROPIC, Gemini: GEMINI }[provider] ?? COMPLETIONS;
    this.url = `${site.origin}/v1`;
    site.route(this.format.path, (request, response) => this.#answer(request, response));
    site.file('/v1/models', 'application/json', JSON.stringify({ data: [{ id: 'scripted' }] }));
  }

  /**
   * Queues replies. Each is `{text, calls: [{name, input}], hold}`, `{status, headers, message}`, or a
   * function from the results so far to one of these. `hold` leaves the stream open until `cut()`, and
   * `silent` sends nothing after the headers.
   */
  will(...replies) {
    this.#script.push(...replies);
  }

  /** The texts of the tool results in the latest request. */
  get markedResults() {
    return this.format.results(this.requests.at(-1)).map(([, text]) => text);
  }

  get results() {
    return this.markedResults.map(unmarked);
  }

  toolNames(step) {
    return this.format.toolNames(this.requests.at(step));
  }

  #fault(request, headers) {
    const { format } = this;
    const names = format.toolNames(request);
    if (names.length > 128 || names.some((name) => !/^[\w-]{1,64}$/.test(name))) return 'Invalid tools';
    if (String(format.callIds(request)) !== String(format.results(request).map(([id]) => id)))
      return 'A call has no result';
    return format.fault?.(request, headers);
  }

  async #answer(incoming, response) {
    const request = await json(incoming);
    this.requests.push(request);
    this.headers = incoming.headers;
    const refuse = ({ status, headers, message }) =>
      response.writeHead(status, headers).end(message && JSON.stringify({ error: { message } }));
    const key = this.format.key(incoming.headers);
    if (key !== KEY) return refuse({ status: 401, message: `Incorrect API key provided: ${key}` });
    const fault = this.#fault(request, incoming.headers);
    if (fault) return refuse({ status: 400, message: fault });

    const next = this.#script.shift() ?? { status: 500, message: 'The script has ended' };
    const reply = typeof next === 'function' ? await next(this.results) : next;
    if (reply.status) return refuse(reply);
    const calls = reply.calls?.map((call) => ({ id: `call_${++this.#calls}`, ...call }));
    const { body, end } = this.format.stream({ ...reply, calls }, this.requests.length);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.flushHeaders();
    for (const event of reply.silent ? [] : body) response.write(event);
    if (!reply.hold) return response.end(end.join(''));
    this.cut = () => response.destroy();
    return response.on('close', () => this.abandoned++);
  }
}
