import { once } from 'node:events';
import { createServer } from 'node:http';

let sites = 0;

/** A web server with an origin that no other test has used, so tests can share a browser. */
export class Site {
  #routes = new Map();
  #server = createServer((request, response) => {
    const route = this.#routes.get(new URL(request.url, this.origin).pathname);
    if (route) route(request, response);
    else response.writeHead(404).end();
  });

  /** A `remote` site is on a `.test` host, which Tabmux does not take for loopback. */
  static async start({ remote = false } = {}) {
    const site = new Site();
    await once(site.#server.listen(0, '127.0.0.1'), 'listening');
    site.port = site.#server.address().port;
    site.origin = `http://s${++sites}.${remote ? 'test' : 'localhost'}:${site.port}`;
    return site;
  }

  /** Serves `(request, response) => …` at a path, and gives its URL. */
  route(path, handler) {
    this.#routes.set(path, handler);
    return this.origin + path;
  }

  file(path, type, body, headers = {}) {
    return this.route(path, (_, response) => {
      response.writeHead(200, { 'content-type': `${type}; charset=utf-8`, ...headers }).end(body);
    });
  }

  /** Serves a page that runs the function `script(data)` after its `body`, and gives its URL. */
  page(script, { path = `/page${this.#routes.size}`, body = '', headers, data } = {}) {
    const source = script && this.file(`${path}.js`, 'text/javascript', `(${script})(${JSON.stringify(data)});`);
    const tag = source ? `<script src="${source}"></script>` : '';
    return this.file(path, 'text/html', `<!doctype html><title>Test page</title><body>${body}${tag}`, headers);
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
