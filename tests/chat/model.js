import { json } from 'node:stream/consumers';

export const KEY = 'sk-fictional-0123456789';

const pieces = (text) => text.match(/.{1,7}/gsu) ?? [];
const argumentsOf = (call) => (typeof call.input === 'string' ? call.input : JSON.stringify(call.input ?? {}));
const data = (event) => `data: ${JSON.stringify(event)}\n\n`;
const typed = (type, rest) => `event: ${type}\n${data({ type, ...rest })}`;

/** Each format's stream as `{body, end}`, and what it finds wrong with a request. */
const OPENAI = {
  path: '/v1/chat/completions',
  key: (headers) => headers.authorization?.replace('Bearer ', ''),
  toolNames: (request) => (request.tools ?? []).map((tool) => tool.function.name),
  results: (request) =>
    request.messages.filter(({ role }) => role === 'tool').map((it) => [it.tool_call_id, it.content]),
  callIds: (request) => request.messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.id),
  stream({ text = '', calls = [] }) {
    const chunk = (delta, finish_reason = null) =>
      data({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] });
    const call = (it, index) => [
      chunk({ tool_calls: [{ index, id: it.id, type: 'function', function: { name: it.name, arguments: '' } }] }),
      ...pieces(argumentsOf(it)).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ];
    const usage = data({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 20 } });
    return {
      body: [
        chunk({ role: 'assistant', content: '' }),
        ...pieces(text).map((content) => chunk({ content })),
        ...calls.flatMap(call),
      ],
      end: [chunk({}, calls.length ? 'tool_calls' : 'stop'), usage, 'data: [DONE]\n\n'],
    };
  },
};

const GEMINI = {
  ...OPENAI,
  stream({ text, calls = [] }) {
    const call = (it) => ({
      id: it.id,
      type: 'function',
      function: { name: it.name, arguments: argumentsOf(it) },
      extra_content: { google: { thought_signature: `signed ${it.id}` } },
    });
    const usage = { prompt_tokens: 100, completion_tokens: 20 };
    return {
      body: [{ content: text }, ...calls.map((it) => ({ tool_calls: [call(it)] }))].map((delta) =>
        data({ choices: [{ delta }] }),
      ),
      end: [data({ choices: [{ delta: {}, finish_reason: 'stop' }], usage }), 'data: [DONE]\n\n'],
    };
  },
  fault(request) {
    const calls = request.messages.flatMap((message) => message.tool_calls ?? []);
    const signed = calls.every((call) => call.extra_content?.google.thought_signature === `signed ${call.id}`);
    return !signed && 'Function call is missing a thought_signature';
  },
};

const blocks = (request, type) =>
  request.messages.flatMap((message) => message.content).filter((block) => block.type === type);

const ANTHROPIC = {
  path: '/v1/messages',
  key: (headers) => headers['x-api-key'],
  toolNames: (request) => (request.tools ?? []).map((tool) => tool.name),
  results: (request) => blocks(request, 'tool_result').map((block) => [block.tool_use_id, block.content[0].text]),
  callIds: (request) => blocks(request, 'tool_use').map((block) => block.id),
  stream({ text = '', calls = [] }) {
    const parts = [
      [
        { type: 'thinking', thinking: '' },
        [
          { type: 'thinking_delta', thinking: 'Let me see.' },
          { type: 'signature_delta', signature: 'signed' },
        ],
      ],
      [{ type: 'text', text: '' }, pieces(text).map((piece) => ({ type: 'text_delta', text: piece }))],
      ...calls.map((call) => [
        { type: 'tool_use', id: call.id, name: call.name, input: {} },
        pieces(argumentsOf(call)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ]),
    ];
    const block = ([content_block, deltas], index) => [
      typed('content_block_start', { index, content_block }),
      ...deltas.map((delta) => typed('content_block_delta', { index, delta })),
      typed('content_block_stop', { index }),
    ];
    const stop = { delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 20 } };
    return {
      body: [
        typed('message_start', { message: { usage: { input_tokens: 100, output_tokens: 1 } } }),
        typed('ping'),
        ...parts.flatMap(block),
      ],
      end: [typed('message_delta', stop), typed('message_stop')],
    };
  },
  fault(request, headers) {
    if (!headers['anthropic-version'] || !headers['anthropic-dangerous-direct-browser-access'])
      return 'A header is missing';
    if (!request.max_tokens) return 'max_tokens: Field required';
    if (blocks(request, 'text').some((block) => !block.text.trim())) return 'text content blocks must be non-empty';
    const used = request.messages.filter(({ content }) => content.some((block) => block.type === 'tool_use'));
    return (
      used.some(({ content }) => content[0].signature !== 'signed') && 'A turn must start with its signed reasoning'
    );
  },
};

/** A provider on a test site. It refuses what the real one would, and answers from a script. */
export class Model {
  requests = [];
  /** How many held streams the client has closed. */
  abandoned = 0;
  #script = [];
  #calls = 0;

  constructor(site, provider) {
    this.provider = provider;
    this.format = { Anthropic: ANTHROPIC, Gemini: GEMINI }[provider] ?? OPENAI;
    this.url = `${site.origin}/v1`;
    site.route(this.format.path, (request, response) => this.#answer(request, response));
    site.file('/v1/models', 'application/json', JSON.stringify({ data: [{ id: 'scripted' }] }));
  }

  /**
   * Queues replies. Each is `{text, calls: [{name, input}], hold}`, `{status, headers, message}`, or a
   * function from the results so far to one of these. `hold` leaves the stream open until `cut()`.
   */
  will(...replies) {
    this.#script.push(...replies);
  }

  /** The texts of the tool results in the latest request. */
  get results() {
    return this.format.results(this.requests.at(-1)).map(([, text]) => text);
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
    const { body, end } = this.format.stream({ ...reply, calls });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of body) response.write(event);
    if (!reply.hold) return response.end(end.join(''));
    this.cut = () => response.destroy();
    return response.on('close', () => this.abandoned++);
  }
}
