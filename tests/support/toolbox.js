/** A page script with a tool for each way in which a call can go. `seen` records what they saw. */
export function toolbox() {
  const add = (name, execute, inputSchema) =>
    document.modelContext.registerTool({ name, description: `The ${name} tool`, inputSchema, execute });
  const seen = [];
  Object.assign(window, { add, seen });

  add('echo', ({ text }) => (seen.push(text), text), {
    type: 'object',
    properties: { text: { type: 'string' } },
    required: ['text'],
  });
  add('where', () => location.href);
  add('hang', (_, { signal }) => {
    seen.push('started');
    signal.addEventListener('abort', () => seen.push('aborted'));
    return new Promise(() => {});
  });
  add('go', ({ url, result }) => {
    location.href = url;
    return result ?? new Promise(() => {});
  });
}

export const TOOLBOX = ['echo', 'go', 'hang', 'where'];

/** A page script that offers one tool, which returns its own name. */
export function oneTool(name) {
  document.modelContext.registerTool({ name, description: `The ${name} tool`, execute: () => name });
}
