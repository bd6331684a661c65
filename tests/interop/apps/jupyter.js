import { randomUUID } from 'node:crypto';
import { App, installed } from './app.js';

export class Jupyter extends App {
  token = randomUUID();

  static async start() {
    const jupyter = new Jupyter();
    await jupyter.choosePort();
    jupyter.env.PATH = `${installed('python/bin')}:${jupyter.env.PATH}`;
    const options = [
      '--allow-root',
      '--no-browser',
      '--ip=127.0.0.1',
      `--port=${jupyter.port}`,
      `--IdentityProvider.token=${jupyter.token}`,
      // These three would reach out to the network.
      '--LabApp.extension_manager=readonly',
      '--LabApp.news_url=',
      '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
    ];
    await jupyter.serve(installed('python/bin/jupyter-lab'), ...options);
    return jupyter;
  }

  async api(path) {
    return (await fetch(`${this.origin}/api${path}`, { headers: { authorization: `token ${this.token}` } })).json();
  }
}
