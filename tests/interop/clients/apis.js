// One adapter for each model API:
//   isTurn(url)     whether a request asks for the model's next turn
//   call(id, …)     the events of a call to one of Tabmux's tools
//   result(body)    the `{text, images}` that a request gives as the last call's result
//   tools(model)    the definitions that the model can see, by Tabmux's names for them

const blocksOf = (content) => (typeof content === 'string' ? [{ text: content }] : content);

const resultOf = (blocks, imageOf) => ({
  text: blocks.flatMap((block) => block.text ?? []).join('\n'),
  images: blocks.flatMap((block) => imageOf(block) ?? []),
});

const byName = (tools, prefix) =>
  Object.fromEntries(
    tools.filter(({ name }) => name.startsWith(prefix)).map((it) => [it.name.slice(prefix.length), it]),
  );

const toolUse = (id, name, input) => [
  { type: 'message_start', message: { id, role: 'assistant', content: [], usage: { input_tokens: 1 } } },
  { type: 'content_block_start', index: 0, content_block: { type: 'tool_use', id, name, input: {} } },
  { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) } },
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1 } },
  { type: 'message_stop' },
];

export const anthropic = {
  isTurn: (url) => url.pathname === '/v1/messages',
  call: (id, name, input) => toolUse(id, `mcp__tabmux__${name}`, input),
  result({ messages }) {
    const blocks = messages.flatMap(({ content }) => blocksOf(content));
    const { content } = blocks.findLast(({ type }) => type === 'tool_result');
    return resultOf(blocksOf(content), (block) => block.source?.data);
  },
  /** A request has only the names, until the model asks for the definitions. */
  async tools(model) {
    const names = new Set(JSON.stringify(model.request.messages).match(/mcp__tabmux__[\w-]+/g));
    await model.reply((id) => toolUse(id, 'ToolSearch', { query: `select:${[...names]}` }));
    return byName(model.request.tools, 'mcp__tabmux__');
  },
};

const CODEX_HEADER = /^(Script completed\nWall time .*\nOutput:\n\n|Wall time: .*\nOutput:\n)/;

const response = (item) => [
  { type: 'response.created', response: { id: 'response' } },
  { type: 'response.output_item.done', item },
  { type: 'response.completed', response: { id: 'response' } },
];

export const responses = {
  isTurn: (url) => url.pathname === '/v1/responses',
  call: (id, name, input) =>
    response({ type: 'function_call', call_id: id, namespace: 'mcp__tabmux', name, arguments: JSON.stringify(input) }),
  result({ input }) {
    const { output } = input.findLast(({ type }) => type?.endsWith('_call_output'));
    const { text, images } = resultOf(blocksOf(output), (block) => block.image_url?.split(',')[1]);
    return { text: text.replace(CODEX_HEADER, ''), images };
  },
  tools: (model) => byName(model.request.tools.find(({ name }) => name === 'mcp__tabmux').tools, ''),
};

export const exec = (id, input) => response({ type: 'custom_tool_call', call_id: id, name: 'exec', input });

/** The same API, for a model that calls tools from a script and sees what that prints. */
export const responsesWithCode = {
  ...responses,
  call: (id, name, input) =>
    exec(
      id,
      `const { content } = await tools.mcp__tabmux__${name}(${JSON.stringify(input)});
       for (const block of content) block.type === 'image' ? image(block) : text(block.text ?? block);`,
    ),
  async tools(model) {
    const { text } = await model.reply((id) => exec(id, 'text(ALL_TOOLS.map((tool) => tool.name).join(" "))'));
    const tools = [];
    for (const name of text.match(/mcp__tabmux__\w+/g)) {
      const found = await model.reply((id) =>
        exec(id, `text(ALL_TOOLS.find((it) => it.name === '${name}').description)`),
      );
      tools.push({ name, description: found.text });
    }
    return byName(tools, 'mcp__tabmux__');
  },
};

const candidate = (part) => [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }];

export const gemini = {
  isTurn: (url) => url.pathname.endsWith(':streamGenerateContent'),
  call: (id, name, args) => candidate({ functionCall: { id, name: `mcp_tabmux_${name}`, args } }),
  result({ contents }) {
    const blocks = contents.at(-1).parts.map((part) => {
      const { output, error } = part.functionResponse?.response ?? {};
      return { text: output ?? error, ...part };
    });
    return resultOf(blocks, (block) => block.inlineData?.data);
  },
  tools: (model) => byName(model.request.tools[0].functionDeclarations, 'mcp_tabmux_'),
};
