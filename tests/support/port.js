import { once } from 'node:events';
import { createServer } from 'node:net';

/** On loopback, for a program that must be told its port. */
export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}
