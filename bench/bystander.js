// A second MCP client that keeps calling one tool. It has a thread of its own, so that its clock does
// not count the time which the first client spends on a large message.

import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { timed, until } from './timing.js';

const GAP_MS = 5;
/** Work that a load leaves behind, such as writing the log, counts too. */
const AFTERMATH_MS = 500;

export async function startBystander(command, env, site) {
  const thread = new Worker(new URL(import.meta.url), { workerData: { command, env, origin: site.origin } });
  await once(thread, 'message');
  return {
    async slowestDuring(action) {
      const answered = once(thread, 'message');
      thread.postMessage('start');
      try {
        await action();
        await pause(AFTERMATH_MS);
      } finally {
        thread.postMessage('stop');
      }
      return (await answered)[0];
    },
    stop: () => thread.terminate(),
  };
}

if (!isMainThread) {
  const { command, env, origin } = workerData;
  const client = new Client({ name: 'bystander', version: '1' });
  await client.connect(new StdioClientTransport({ command, args: ['mcp', '--site', origin], env }));
  const find = async () => (await client.listTools()).tools.find((tool) => tool._meta?.['tabmux/origin']);
  const { name } = await until(find, 'the bystander has its tool');
  parentPort.postMessage('ready');
  await once(parentPort, 'message');
  let [isStopped, slowest] = [false, 0];
  parentPort.once('message', () => (isStopped = true));
  const call = async () => {
    const result = await client.callTool({ name });
    if (result.isError) throw new Error(result.content[0].text);
  };
  for (; !isStopped; await pause(GAP_MS)) slowest = Math.max(slowest, await timed(call));
  await client.close();
  parentPort.postMessage(slowest);
}
