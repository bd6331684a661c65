/**
 * A page script with what the conformance suite calls for by name. The tools go through
 * `document.modelContext`; resources and prompts through an MCP server on the Tab Transport.
 */
export function fixtures(serve) {
  const png = document.createElement('canvas').toDataURL().split(',')[1];
  const text = (words) => ({ type: 'text', text: words });
  const image = { type: 'image', mimeType: 'image/png', data: png };
  const embedded = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'Embedded words.' } });
  // The official client drops progress that reaches it in one chunk with the result.
  const inSteps = async (step) => {
    for (const percent of [0, 50, 100]) {
      step(percent);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return 'Done.';
  };

  const tools = {
    test_simple_text: () => 'Plain words.',
    test_image_content: () => ({ content: [image] }),
    test_audio_content: () => ({ content: [{ type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF\0\0\0\0WAVE') }] }),
    test_embedded_resource: () => ({ content: [embedded('test://embedded-resource')] }),
    test_multiple_content_types: () => ({
      content: [text('Three kinds:'), image, embedded('test://mixed-content-resource')],
    }),
    test_error_handling: () => Promise.reject(new Error('Fails on purpose.')),
    test_tool_with_progress: (_, { reportProgress }) => inSteps((progress) => reportProgress({ progress, total: 100 })),
    test_tool_with_logging: (_, { log }) => inSteps((percent) => log('info', `At ${percent}%.`)),
  };
  for (const [name, execute] of Object.entries(tools))
    document.modelContext.registerTool({ name, description: `The ${name} fixture`, execute });
  document.modelContext.registerTool({
    name: 'json_schema_2020_12_tool',
    description: 'Has a schema with references',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { type: 'object', properties: { city: { type: 'string' } } } },
      properties: { address: { $ref: '#/$defs/address' } },
      additionalProperties: false,
    },
    execute: (input) => input,
  });

  const prompts = {
    test_simple_prompt: [[], () => text('Say hello.')],
    test_prompt_with_arguments: [['arg1', 'arg2'], ({ arg1, arg2 }) => text(`Compare ${arg1} with ${arg2}.`)],
    test_prompt_with_embedded_resource: [['resourceUri'], ({ resourceUri }) => embedded(resourceUri)],
    test_prompt_with_image: [[], () => image],
  };
  const described = (name) => ({ name, description: `The ${name} fixture` });
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {}, resources: {}, prompts: {} },
      serverInfo: { name: 'fixtures', version: '1' },
    }),
    'tools/list': () => ({ tools: [] }),
    'resources/list': () => ({
      resources: ['static-text', 'static-binary'].map((name) => ({ ...described(name), uri: `test://${name}` })),
    }),
    'resources/templates/list': () => ({
      resourceTemplates: [{ ...described('template'), uriTemplate: 'test://template/{id}/data' }],
    }),
    'resources/read': ({ uri }) => ({
      contents: [
        uri.endsWith('binary')
          ? { uri, mimeType: 'image/png', blob: png }
          : { uri, mimeType: 'text/plain', text: `Contents of ${uri}` },
      ],
    }),
    'prompts/list': () => ({
      prompts: Object.entries(prompts).map(([name, [names]]) => ({
        ...described(name),
        arguments: names.map(described),
      })),
    }),
    'prompts/get': ({ name, arguments: values }) => ({
      messages: [{ role: 'user', content: prompts[name][1](values) }],
    }),
  };

  serve(({ method, params }) => methods[method](params));
}
