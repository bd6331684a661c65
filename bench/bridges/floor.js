import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { extensionUrl, fromRoot } from '../../tests/support/paths.js';
import { Bridge } from './bridge.js';

const PIPES = process.env.FLOOR_BINARY ?? fromRoot('target/release/tabmux-floor');
const HOST = 'dev.tabmux.floor';

/** The same browser hops as Tabmux, with no logic in any of them. It serves one tab. */
export class Floor extends Bridge {
  name = 'floor';
  hasExtension = true;
  command = [PIPES];

  prepare(profile) {
    this.home.env.FLOOR_SOCKET = join(this.home.dir, 'floor.sock');
    const hosts = join(profile, 'NativeMessagingHosts');
    mkdirSync(hosts);
    const host = { name: HOST, description: 'floor', path: PIPES, type: 'stdio', allowed_origins: [extensionUrl('')] };
    writeFileSync(join(hosts, `${HOST}.json`), JSON.stringify(host));

    // Tabmux's own id and content script entries, with the floor's files behind them.
    const extension = join(this.home.dir, 'extension');
    cpSync(fromRoot('bench/floor/extension'), extension, { recursive: true });
    const { key, background, content_scripts: entries } = JSON.parse(readFileSync(fromRoot('manifest.json')));
    const content_scripts = entries.filter(({ js: [file] }) => existsSync(join(extension, file)));
    const manifest = { manifest_version: 3, name: 'floor', version: '1', permissions: ['nativeMessaging'] };
    writeFileSync(join(extension, 'manifest.json'), JSON.stringify({ ...manifest, key, background, content_scripts }));
    return { extension };
  }
}
