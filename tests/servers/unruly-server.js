// A stdio MCP server that misbehaves on request. It uses no SDK, which would stop it.
//   --noisy     prints rubbish on both streams
//   --stubborn  ignores SIGTERM and the end of stdin, and has a child that does too
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const has = (flag) => process.argv.includes(flag);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const text = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

const pids = [process.pid];
if (has('--stubborn')) {
  const stay = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";
  pids.push(spawn(process.execPath, ['-e', stay], { stdio: 'ignore' }).pid);
  process.on('SIGTERM', () => {});
  process.stderr.on('error', () => {});
}

const tools = {
  whoami: () => text({ pids, cwd: process.cwd(), args: process.argv.slice(2), env: process.env }),
  echo: ({ value }) => text(value),
  large: ({ bytes }) => text('x'.repeat(bytes)),
  crash: () => process.exit(3),
  hang: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  never: () => void console.error('never: started'),
  report({ count }, { progressToken } = {}) {
    for (let progress = 1; progress <= count; progress++)
      send({ method: 'notifications/progress', params: { progressToken, progress, total: count } });
    return text('reported');
  },
  grow() {
    tools.grown = () => text('new');
    send({ method: 'notifications/tools/list_changed' });
    return text('grew');
  },
};

const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'unruly', version: '1' },
  }),
  ping: () => ({}),
  // The second page has a tool with neither a schema nor a description.
  'tools/list': ({ cursor }) =>
    cursor
      ? { tools: [{ name: 'sloppy' }] }
      : {
          tools: Object.keys(tools).map((name) => ({ name, description: name, inputSchema: { type: 'object' } })),
          nextCursor: 'more',
        },
  'tools/call': ({ name, arguments: args, _meta }) => tools[name](args, _meta),
  'notifications/cancelled': () => void console.error('never: cancelled'),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (!method) continue;
  if (has('--noisy')) {
    console.log('Listening…\n{"level":"info"}\n');
    console.error(`${'noise\n'.repeat(2000)}<b>last words</b>`);
  }
  const result = methods[method]?.(params ?? {});
  if (result) send({ id, result });
}
