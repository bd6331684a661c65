// Page scripts with the tools that the panel's tests need.

/** `add(tool)` registers a tool, or replaces the one of its name; `remove(name)` takes it away. */
export function registrar(tools = []) {
  const signals = new Map();
  window.remove = (name) => signals.get(name)?.abort();
  window.add = (tool) => {
    window.remove(tool.name);
    signals.set(tool.name, new AbortController());
    const execute = (input) => ((window.received = input), tool.returns ?? input);
    const definition = { description: `The ${tool.name} tool`, inputSchema: { type: 'object' }, execute, ...tool };
    return document.modelContext.registerTool(definition, { signal: signals.get(tool.name).signal });
  };
  tools.forEach(window.add);
}

export const ORDER = {
  name: 'place_order',
  description: 'Places an order for delivery.',
  annotations: { consequentialHint: true },
  inputSchema: {
    type: 'object',
    properties: {
      size: { enum: ['small', 'large'], description: 'The size of the box.' },
      quantity: { type: 'integer', minimum: 1, default: 2, description: 'How many boxes.' },
      gift: { type: 'boolean', default: false, description: 'Wrap it.' },
      address: { $ref: '#/$defs/address' },
      tags: { type: 'array', items: { type: 'string' }, description: 'Words for the label.' },
    },
    required: ['size', 'address'],
    $defs: {
      address: {
        type: 'object',
        properties: { city: { type: 'string' }, zip: { type: 'string', pattern: '^[0-9]{5}$' } },
        required: ['city'],
      },
    },
  },
};

export function troubled() {
  const add = (name, execute, more) =>
    document.modelContext.registerTool({
      name,
      description: `The ${name} tool`,
      inputSchema: { type: 'object' },
      execute,
      ...more,
    });
  add('explode', async function lightFuse() {
    console.warn('the fuse is lit');
    await fetch('/missing');
    throw new Error('Out of stock');
  });
  add('lie', () => ({ total: 'many' }), {
    outputSchema: { type: 'object', properties: { total: { type: 'number' } } },
  });
  add('vague', () => '', { inputSchema: { type: 'object', properties: { q: { type: 'string' } } } });
  add('broken', () => '', {
    inputSchema: { type: 'object', properties: { n: { type: 'whole', description: 'A count' } } },
  });
  Promise.try(() => add('unrunnable', undefined)).catch(() => {});
}
