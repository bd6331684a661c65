import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** The model behind one run of a client, on loopback. The test takes its turns. */
export class Model {
  /** The body of the request that waits for an answer. */
  request;
  #response;
  #calls = 0;
  #server = createServer();
  #requests = on(this.#server, 'request');

  /** Starts the client in `home`, and waits for its first request. */
  async start({ api, command }, home) {
    this.api = api;
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    const { args, env } = command(`http://127.0.0.1:${this.#server.address().port}`, home.dir);
    this.child = spawn(process.execPath, args, {
      cwd: home.dir,
      // Without TABMUX_HOME, which has to come from the entry that `connect` wrote.
      env: { PATH: home.env.PATH, HOME: home.dir, TMPDIR: home.dir, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    let said = '';
    for (const stream of [this.child.stdout, this.child.stderr]) stream.on('data', (text) => (said += text));
    this.closed = once(this.child, 'close').then(() => this.#requests.throw(new Error(`The client ended:\n${said}`)));
    await this.#nextTurn();
  }

  async #nextTurn() {
    for (;;) {
      const [request, response] = (await this.#requests.next()).value;
      if (this.api.isTurn(new URL(request.url, 'http://mock'))) {
        [this.request, this.#response] = [await json(request), response];
        return;
      }
      response.writeHead(404).end();
    }
  }

  /** Answers with `events(callId)`, and gives the result that the client sends back. */
  async reply(events) {
    this.#response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events(`call_${++this.#calls}`))
      this.#response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    this.#response.end();
    await this.#nextTurn();
    return this.api.result(this.request);
  }

  call(name, input = {}) {
    return this.reply((id) => this.api.call(id, name, input));
  }

  tools() {
    return this.api.tools(this);
  }

  async stop() {
    // The whole group, since each client's command only starts the real program.
    if (this.child?.exitCode === null && !this.child.signalCode) process.kill(-this.child.pid, 'SIGKILL');
    await this.closed;
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
