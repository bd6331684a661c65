// Resources and prompts, as `@mcp-b/global` 1.x offers them. Its early releases leave an existing
// `modelContext` in place, so a page written for them calls these methods on ours.
import type { Library as Listing, Operation } from '../wire.ts';
import { isObject } from './builtins.ts';
import type { Job } from './calls.ts';
import { toJsonSchema } from './schema.ts';

export interface Resource {
  /** With `{name}` parts, it is a template. */
  uri: string;
  name: string;
  description?: string;
  mimeType?: string;
  read(uri: URL, parts?: Record<string, string>): unknown;
}

export interface Prompt {
  name: string;
  description?: string;
  argsSchema?: Record<string, unknown>;
  get(input: unknown): unknown;
}

const PART = /\{[^}]+}/g;

export class Library {
  readonly #resources = new Map<string, Resource>();
  readonly #prompts = new Map<string, Prompt>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get isEmpty(): boolean {
    return this.#resources.size + this.#prompts.size === 0;
  }

  /** For `modelContext`. */
  methods() {
    return {
      registerResource: (resource: Resource) => this.#shelve(this.#resources, String(resource.uri), resource),
      registerPrompt: (prompt: Prompt) => this.#shelve(this.#prompts, String(prompt.name), prompt),
      unregisterResource: (uri: string): void => this.#remove(this.#resources, uri),
      unregisterPrompt: (name: string): void => this.#remove(this.#prompts, name),
      listResources: () => this.listing().resources,
      listResourceTemplates: () => this.listing().templates,
      listPrompts: () => this.listing().prompts,
    };
  }

  listing(): Listing {
    const listing: Listing = { resources: [], templates: [], prompts: Array.from(this.#prompts.values(), listPrompt) };
    for (const [uri, { name, description, mimeType }] of this.#resources) {
      if (uri.includes('{')) listing.templates.push({ uriTemplate: uri, name, description, mimeType });
      else listing.resources.push({ uri, name, description, mimeType });
    }
    return listing;
  }

  job(operation: Operation): Job | undefined {
    if ('getPrompt' in operation) {
      const prompt = this.#prompts.get(operation.getPrompt.name);
      return prompt && { readOnly: true, start: () => prompt.get(operation.getPrompt.arguments) };
    }
    if (!('readResource' in operation)) return undefined;
    const { uri } = operation.readResource;
    const exact = this.#resources.get(uri);
    for (const resource of exact ? [exact] : this.#resources.values()) {
      const parts = match(resource.uri, uri);
      if (parts) return { readOnly: true, start: () => resource.read(new URL(uri), parts) };
    }
    return undefined;
  }

  #shelve<T>(shelf: Map<string, T>, key: string, item: T): { unregister(): void } {
    shelf.set(key, item);
    this.#onChange();
    return { unregister: () => void (shelf.get(key) === item && this.#remove(shelf, key)) };
  }

  #remove(shelf: Map<string, unknown>, key: string): void {
    if (shelf.delete(key)) this.#onChange();
  }
}

function listPrompt({ name, description, argsSchema = {} }: Prompt): object {
  const { properties, required } = toJsonSchema(argsSchema);
  const listArgument = ([argument, schema]: [string, unknown]): object => ({
    name: argument,
    description: isObject(schema) ? schema.description : undefined,
    required: Array.isArray(required) && required.includes(argument),
  });
  return { name, description, arguments: Object.entries(properties ?? {}).map(listArgument) };
}

/** The values of a template's parts, if the URI fits it. */
function match(template: string, uri: string): Record<string, string> | undefined {
  const literals = template.split(PART).map((literal) => literal.replace(/[^\w]/g, '\\$&'));
  const values = new RegExp(`^${literals.join('(.+)')}$`).exec(uri)?.slice(1);
  const names = template.match(PART) ?? [];
  return values && Object.fromEntries(names.map((part, index) => [part.slice(1, -1), values[index] ?? '']));
}
