import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** An X server with no screen: `{name, stop()}`. */
export async function startDisplay() {
  const options = ['-displayfd', '3', '-screen', '0', '1400x1000x24', '-nolisten', 'tcp'];
  const server = spawn('Xvfb', options, { stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
  await once(server, 'spawn');
  const [number] = await once(server.stdio[3], 'data');
  return { name: `:${String(number).trim()}`, stop: () => server.kill() };
}
