import assert from 'node:assert';
import { MOST_KILOBYTES, downloadKilobytes } from './package.js';

assert(downloadKilobytes() <= MOST_KILOBYTES, `The SDK is ${downloadKilobytes()} KB gzipped.`);
