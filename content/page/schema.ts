// `@mcp-b/global` 1.x lets a page give validators, such as `{city: z.string()}`, in place of a
// JSON Schema, and passes them on to us as they are.
import { isObject } from './builtins.ts';

type Schema = Record<string, unknown>;

/** What is read of a Standard Schema, and of Zod 3, which cannot describe itself in JSON. */
interface Validator {
  '~standard'?: { jsonSchema?: { input(options: { target: string }): Schema } };
  safeParse?(value: unknown): { success: boolean };
  description?: string;
  shape?: Record<string, Validator>;
  element?: Validator;
  options?: unknown[];
  _def?: { typeName?: string; innerType?: Validator };
}

const ZOD_TYPES: Record<string, string> = { ZodString: 'string', ZodNumber: 'number', ZodBoolean: 'boolean' };

const isValidator = (value: unknown): value is Validator =>
  isObject(value) && (typeof value.safeParse === 'function' || ('~standard' in value && !('type' in value)));

/** Leaves a JSON Schema as it is. */
export function toJsonSchema(schema: Schema): Schema {
  if (isValidator(schema)) return fromValidator(schema);
  const fields = Object.values(schema);
  return fields.length > 0 && fields.every(isValidator) ? fromShape(schema as Record<string, Validator>) : schema;
}

function fromShape(shape: Record<string, Validator>): Schema {
  const fields = Object.entries(shape);
  return {
    type: 'object',
    properties: Object.fromEntries(
      fields.map(([name, field]) => [name, { ...fromValidator(field), $schema: undefined }]),
    ),
    required: fields.filter(([, field]) => !field.safeParse?.(undefined).success).map(([name]) => name),
  };
}

function fromValidator(validator: Validator): Schema {
  const converter = validator['~standard']?.jsonSchema;
  if (converter) return converter.input({ target: 'draft-2020-12' });
  const { description } = validator;
  return { ...fromZod3(validator), ...(description && { description }) };
}

/** A type that is not known here accepts anything. */
function fromZod3({ _def: { typeName = '', innerType } = {}, shape, element, options }: Validator): Schema {
  if (innerType)
    return typeName === 'ZodNullable'
      ? { anyOf: [fromValidator(innerType), { type: 'null' }] }
      : fromValidator(innerType);
  if (shape) return fromShape(shape);
  if (typeName === 'ZodArray' && element) return { type: 'array', items: fromValidator(element) };
  if (typeName === 'ZodEnum') return { type: 'string', enum: options };
  return { type: ZOD_TYPES[typeName] };
}
