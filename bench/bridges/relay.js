import { readFileSync } from 'node:fs';
import { fromRoot } from '../../tests/support/paths.js';
import { freePort } from '../../tests/support/port.js';
import { Bridge } from './bridge.js';

const installed = (path) => fromRoot(`bench/node_modules/@mcp-b/${path}`);

/** `@mcp-b/webmcp-local-relay`: the page loads a library, and a frame in it holds a WebSocket. */
export class Relay extends Bridge {
  name = 'relay';
  body = '<script src="/global.js"></script>';

  async prepare() {
    this.port = await freePort();
    this.command = [process.execPath, installed('webmcp-local-relay/dist/cli.js'), '--port', String(this.port)];
    // Without this the page would try 32 other local endpoints whenever the relay is down.
    this.headers = { 'content-security-policy': `connect-src 'self' ws://127.0.0.1:${this.port}` };
    const serve = (path, type, file) => this.site.file(path, type, readFileSync(installed(file)), this.headers);
    serve('/global.js', 'text/javascript', 'global/dist/index.iife.js');
    serve('/embed.js', 'text/javascript', 'webmcp-local-relay/dist/browser/embed.js');
    serve('/widget.js', 'text/javascript', 'webmcp-local-relay/dist/browser/widget.js');
    serve('/widget.html', 'text/html', 'webmcp-local-relay/dist/browser/widget.html');
    return {};
  }

  /** A page that has to retry waits for seconds, so it connects just when the relay is up. */
  attach(tab) {
    return tab.run((port) => {
      const script = Object.assign(document.createElement('script'), { src: '/embed.js' });
      script.dataset.relayPort = port;
      document.body.append(script);
    }, this.port);
  }
}
