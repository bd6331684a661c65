import { fileURLToPath } from 'node:url';
import { built } from '../../examples/built.js';

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export { built };

export const BINARY = built('tabmux');
export const EXTENSION = built('chrome');
export const EXTENSION_ID = 'dbcbcaikjcdaonjekpheflnnpmciifje';
export const extensionUrl = (path) => `chrome-extension://${EXTENSION_ID}/${path}`;
