import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** The plainest load balancer: each connection goes to the next proxy that accepts it. */
export class Balancer {
  #turn = 0;
  #pipes = new Set();

  static async start(proxies) {
    const balancer = Object.assign(new Balancer(), { proxies });
    balancer.server = createServer({ noDelay: true }, (near) => balancer.#forward(near.on('error', () => {})));
    await once(balancer.server.listen(0, '127.0.0.1'), 'listening');
    const host = `127.0.0.1:${balancer.server.address().port}`;
    return Object.assign(balancer, { wsUrl: `ws://${host}/`, mcpUrl: `http://${host}/mcp` });
  }

  async #forward(near) {
    const first = this.#turn++;
    for (const offset of this.proxies.keys()) {
      const proxy = this.proxies[(first + offset) % this.proxies.length];
      const far = connect({ host: '127.0.0.1', port: proxy.host.split(':')[1], noDelay: true });
      if (await once(far, 'connect').catch(() => false)) {
        const pipe = { near, far, proxy };
        this.#pipes.add(pipe);
        near.once('data', (head) => (pipe.path = String(head).split(' ')[1]));
        near.on('close', () => (far.destroy(), this.#pipes.delete(pipe)));
        far.on('error', () => near.destroy());
        return void near.pipe(far).pipe(near);
      }
    }
    near.destroy();
  }

  /** The connection whose first request was for this path. */
  pipeFor(path) {
    return [...this.#pipes].findLast((pipe) => pipe.path === path);
  }

  /** Passes nothing on, as for a sleeping laptop. Gives a function that ends this. */
  stall(path) {
    const { near, far } = this.pipeFor(path);
    near.unpipe(far);
    far.unpipe(near);
    return () => (far.destroyed ? near.destroy() : near.pipe(far).pipe(near));
  }

  stop() {
    this.server.close();
    for (const { near } of this.#pipes) near.destroy();
  }
}
