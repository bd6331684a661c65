import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const DIST = process.env.TABMUX_DIST ?? fileURLToPath(new URL('../dist', import.meta.url));

/** A path in the build: `dist/`, unless `cargo xtask` has made one for the command that it runs. */
export const built = (path) => join(DIST, path);
