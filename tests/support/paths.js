import { fileURLToPath } from 'node:url';

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const BINARY = fromRoot('dist/tabmux');
export const EXTENSION = fromRoot('dist/chrome');
export const EXTENSION_ID = 'dbcbcaikjcdaonjekpheflnnpmciifje';
export const extensionUrl = (path) => `chrome-extension://${EXTENSION_ID}/${path}`;
