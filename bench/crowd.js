// Many scripted workers, each a user of its own.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { hs256, inSeconds, worker } from '../tests/sdk/scripted.js';

export const SECRET = 'a secret for this benchmark and nothing else';
const DIALS_AT_ONCE = 100;

export const tokenFor = (sub) => hs256(SECRET, { sub, exp: inSeconds(3600) });

/** Resident, of anything with a `process`. */
export function megabytes({ process: { pid } }) {
  return (/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] * 1024) / 1e6;
}

/** `user-N` is on proxy N modulo their number, and has `echo`. Gives a function that disconnects them all. */
export async function crowd(proxies, count) {
  const sockets = [];
  let next = 0;
  const dial = async () => {
    for (let index; (index = next++) < count;) {
      const socket = await worker(proxies[index % proxies.length], tokenFor(`user-${index}`), {
        echo: ({ text }) => text,
      });
      if (socket.greeting.type !== 'auth_ok') throw new Error(`The proxy answered ${socket.greeting.message}`);
      sockets.push(socket);
    }
  };
  await Promise.all(Array.from({ length: DIALS_AT_ONCE }, dial));
  const ping = (socket) => socket.say({ type: 'ping' });
  await Promise.all(sockets.map((socket) => (ping(socket), once(socket, 'message'))));
  // A hundredth of them every 200 ms: each every 20 s, as the SDK does.
  let beat = 0;
  const heartbeat = setInterval(() => {
    for (let index = beat++ % 100; index < count; index += 100) ping(sockets[index]);
  }, 200);
  return () => {
    clearInterval(heartbeat);
    for (const socket of sockets) socket.on('error', () => {}).terminate();
  };
}
