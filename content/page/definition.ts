// Reads the object that a page passes to `registerTool`. It takes whatever any generation of the
// API took, such as a name with spaces or a schema as a string: the worker repairs those.
import type { Definition, Source } from '../wire.ts';
import { isObject } from './builtins.ts';
import type { Execute } from './registry.ts';
import { toJsonSchema } from './schema.ts';

export function readTool(given: unknown, source: Source): { definition: Definition; execute: Execute } {
  if (!isObject(given)) throw new TypeError('A tool must be an object.');
  const { name, title, description, inputSchema, outputSchema, annotations, execute } = given;
  if (name === undefined) throw new TypeError('A tool needs a name.');
  if (typeof execute !== 'function') throw new TypeError('A tool needs an execute function.');
  if (name === '' || description === '') {
    throw new DOMException(`A tool's ${name === '' ? 'name' : 'description'} cannot be empty.`, 'InvalidStateError');
  }
  const definition: Definition = {
    name: String(name).toWellFormed(),
    title: title ? String(title) : undefined,
    description: String(description ?? ''),
    inputSchema: readSchema('inputSchema', inputSchema),
    outputSchema: readSchema('outputSchema', outputSchema),
    annotations: isObject(annotations) ? annotations : undefined,
    source,
  };
  return { definition, execute: (input, options) => execute.call(given, input, options) };
}

function readSchema(field: string, schema: unknown): unknown {
  if (schema === undefined || schema === null) return undefined;
  if (typeof schema === 'string') return schema;
  if (Object(schema) !== schema) throw new TypeError(`A tool's ${field} must be an object.`);
  return toJsonSchema(schema as Record<string, unknown>);
}

/** Checks `exposedTo` and `fromOrigins`. */
export function checkOrigins(origins: Iterable<string> = []): void {
  for (const origin of origins) {
    const url = URL.parse(origin);
    const loopback = /^(.+\.)?localhost$|^127(\.\d+){3}$|^\[::1]$/.test(url?.hostname ?? '');
    if (url?.protocol !== 'https:' && !loopback) {
      throw new DOMException(`"${origin}" is not a secure origin.`, 'SecurityError');
    }
  }
}
