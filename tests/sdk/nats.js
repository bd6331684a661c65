import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { freePort } from '../support/port.js';

/** `nats-server`, on loopback ports of its own. */
export class Nats {
  port = -1;

  constructor(args = [], { isMonitored = false } = {}) {
    Object.assign(this, { args, isMonitored });
  }

  /** A second start takes the same port. */
  async start() {
    this.monitorPort = this.isMonitored ? await freePort() : 0;
    const args = [
      '--addr',
      '127.0.0.1',
      '--port',
      String(this.port),
      '--http_port',
      String(this.monitorPort),
      ...this.args,
    ];
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    this.process = spawn('nats-server', args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
    this.exited = once(this.process, 'exit');
    let log = '';
    await new Promise((resolve, reject) => {
      createInterface(this.process.stderr).on('line', (line) => {
        log += `${line}\n`;
        if (log.includes('Server is ready') && (!args.includes('--cluster') || log.includes('route connections on')))
          resolve();
      });
      this.exited.then(() => reject(new Error(log)), reject);
    });
    this.port = Number(/client connections on \S+:(\d+)/.exec(log)[1]);
    this.url = `nats://127.0.0.1:${this.port}`;
    this.routePort = /route connections on \S+:(\d+)/.exec(log)?.[1];
    return this;
  }

  /** Its counters, such as `in_msgs`, `out_bytes` and `subscriptions`. */
  async counters() {
    return (await fetch(`http://127.0.0.1:${this.monitorPort}/varz`)).json();
  }

  async stop() {
    this.process.kill('SIGKILL');
    await this.exited;
  }
}
