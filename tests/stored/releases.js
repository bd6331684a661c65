// What earlier releases stored, put where a later build finds it.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base } from '../panel/fixtures.js';
import { extensionUrl, fromRoot } from '../support/paths.js';
import { restoreDatabases } from './databases.js';
import { SERVER_ENV, startWorld } from './world.js';

export { eventually, expect } from '../support/fixtures.js';

const SAMPLES = fromRoot('tests/stored/samples');

class Release {
  constructor(version) {
    this.version = version;
  }

  path(file) {
    return join(SAMPLES, this.version, file);
  }

  text(file) {
    return readFileSync(this.path(file), 'utf8');
  }

  /** Events expire, so they are moved into the last hour. An id begins with its event's time. */
  databases(file) {
    const dump = JSON.parse(this.text(file));
    for (const { events } of Object.values(dump).map((database) => database.stores)) {
      const old = Object.values(events?.records ?? {});
      const shift = Date.now() - 3_600_000 - old[0]?.timestamp;
      const move = ({ id, timestamp, ...rest }) => {
        const time = (timestamp + shift).toString(16).padStart(12, '0');
        return { ...rest, id: `${time.slice(0, 8)}-${time.slice(8)}${id.slice(13)}`, timestamp: timestamp + shift };
      };
      if (events) events.records = Object.fromEntries(old.map(move).map((event) => [event.id, event]));
    }
    return dump;
  }
}

export const RELEASES = readdirSync(SAMPLES).map((version) => new Release(version));

/** An extension with Tabmux's id and no code, under which the stores can be written undisturbed. */
function placeholder(home) {
  const folder = join(home.dir, 'placeholder');
  mkdirSync(folder);
  const { key, name, manifest_version } = JSON.parse(readFileSync(fromRoot('manifest.json')));
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify({ key, name, manifest_version, version: '0.0.1' }));
  return folder;
}

export const test = base.extend({
  world: async ({}, use) => {
    const world = await startWorld();
    await use(world);
    world.stop();
  },

  /** Starts this build on a release's stores and config folder. `change` may edit the stores first. */
  upgrade: ({ home, launch, world }, use) =>
    use(async (release, change = () => {}) => {
      cpSync(release.path('config'), home.dir, { recursive: true });
      const dump = release.databases('extension.json');
      change(dump);
      const before = await launch({ extension: placeholder(home), installHost: false });
      await (await before.open(extensionUrl('manifest.json'))).evaluate(restoreDatabases, dump);
      await before.close();
      return launch({ profile: before.profile, args: world.args, env: SERVER_ENV });
    }),
});
