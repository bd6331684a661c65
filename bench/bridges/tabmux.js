import { BINARY, EXTENSION } from '../../tests/support/paths.js';
import { Bridge } from './bridge.js';

export class Tabmux extends Bridge {
  name = 'Tabmux';
  hasExtension = true;
  command = [BINARY, 'mcp'];

  async prepare(profile) {
    await this.home.cli('install', '--user-data-dir', profile);
    return { extension: EXTENSION };
  }
}
