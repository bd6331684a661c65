import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, installed, PASSWORD, USER } from './app.js';

const PROGRAM = installed('gitea/bin/gitea');
const TROUBLES = ['Crash on start', 'Slow search', 'Wrong total', 'Missing translation', 'Broken link'];
const PLACES = ['settings', 'basket', 'calendar', 'report', 'editor', 'login form'];

/** With one user, and one repository that has labels and 30 issues. */
export class Gitea extends App {
  repository = `/${USER}/notes`;

  static async start() {
    const gitea = new Gitea();
    await gitea.choosePort();
    const config = join(gitea.dir, 'app.ini');
    writeFileSync(config, gitea.#settings());
    Object.assign(gitea.env, { GITEA_WORK_DIR: gitea.dir, PATH: `${installed('gitea/bin')}:${gitea.env.PATH}` });
    gitea.run(PROGRAM, 'migrate', '--config', config);
    const user = [
      '--username',
      USER,
      '--password',
      PASSWORD,
      '--email',
      'ada@example.com',
      '--must-change-password=false',
    ];
    gitea.run(PROGRAM, 'admin', 'user', 'create', '--config', config, ...user);
    await gitea.serve(PROGRAM, 'web', '--config', config);
    await gitea.api('/user/repos', { name: 'notes', auto_init: true, readme: 'Default', issue_labels: 'Default' });
    for (const title of TROUBLES.flatMap((trouble) => PLACES.map((place) => `${trouble} in the ${place}`))) {
      await gitea.api(`/repos${gitea.repository}/issues`, {
        title,
        body: 'It happens each time. Open the page, and look.',
      });
    }
    return gitea;
  }

  #settings() {
    return `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${this.port}
ROOT_URL = ${this.origin}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;
  }

  async api(path, body) {
    const headers = { authorization: `Basic ${btoa(`${USER}:${PASSWORD}`)}`, 'content-type': 'application/json' };
    const request = body ? { method: 'POST', headers, body: JSON.stringify(body) } : { headers };
    const response = await fetch(`${this.origin}/api/v1${path}`, request);
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
}
