// The suite imports `globSync`, which Node.js has only from 22, for a command that is not run here.
import { register } from 'node:module';

const source = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
const fs = source('export * from "node:fs"; export const globSync = undefined;');

register(
  source(`export const resolve = (name, context, next) =>
  next(name === 'fs' && context.parentURL.endsWith('/conformance/dist/index.js') ? ${JSON.stringify(fs)} : name, context);`),
);
