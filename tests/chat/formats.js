// Each provider's stream as `{body, end}`, and what it finds wrong with a request.

const pieces = (text) => text.match(/.{1,7}/gsu) ?? [];
const argumentsOf = (call) => (typeof call.input === 'string' ? call.input : JSON.stringify(call.input ?? {}));
const data = (event) => `data: ${JSON.stringify(event)}\n\n`;
const typed = (type, rest) => `event: ${type}\n${data({ type, ...rest })}`;

export const COMPLETIONS = {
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

const items = (request, type) => request.input.filter((item) => item.type === type);

export const RESPONSES = {
  path: '/v1/responses',
  key: COMPLETIONS.key,
  toolNames: (request) => (request.tools ?? []).map((tool) => tool.name),
  results: (request) =>
    items(request, 'function_call_output').map(({ call_id, output }) => [call_id, output[0]?.text ?? output]),
  callIds: (request) => items(request, 'function_call').map((call) => call.call_id),
  stream({ text = '', calls = [] }, serial) {
    const content = [{ type: 'output_text', text, annotations: [] }];
    const output = [
      { type: 'reasoning', id: `rs_${serial}`, summary: [], encrypted_content: `sealed ${serial}` },
      ...(text ? [{ type: 'message', id: `msg_${serial}`, role: 'assistant', status: 'completed', content }] : []),
      ...calls.map((call) => ({
        type: 'function_call',
        id: `fc_${serial}_${call.id}`,
        call_id: call.id,
        name: call.name,
        arguments: argumentsOf(call),
      })),
    ];
    const events = (item, output_index) => [
      typed('response.output_item.added', { output_index, item: { ...item, arguments: item.arguments && '' } }),
      ...pieces(item.content ? text : (item.arguments ?? '')).map((delta) =>
        typed(`response.${item.content ? 'output_text' : 'function_call_arguments'}.delta`, { output_index, delta }),
      ),
      typed('response.output_item.done', { output_index, item }),
    ];
    return {
      body: [typed('response.created', { response: {} }), ...output.flatMap(events)],
      end: [typed('response.completed', { response: { output, usage: { input_tokens: 100, output_tokens: 20 } } })],
    };
  },
  fault(request) {
    if (JSON.stringify(request.tools ?? []).includes('\\\\p{')) return "Invalid schema: it is not a 'regex'";
    const reasoned = new Set(items(request, 'reasoning').map((item) => item.encrypted_content));
    const orphan = items(request, 'function_call').find(({ id }) => !reasoned.has(`sealed ${id?.split('_')[1]}`));
    return orphan?.id && `Item '${orphan.id}' was provided without its required 'reasoning' item`;
  },
};

export const GEMINI = {
  ...COMPLETIONS,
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
    if (/"enum":\[[^\]]*""/.test(JSON.stringify(request.tools ?? []))) return 'enum[0]: cannot be empty';
    return !signed && 'Function call is missing a thought_signature';
  },
};

const blocks = (request, type) =>
  request.messages.flatMap((message) => message.content).filter((block) => block.type === type);

export const ANTHROPIC = {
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
