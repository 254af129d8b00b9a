import { z } from 'zod';
import { toJson } from '../../model/resource/json.ts';

/** The part of a CRD's OpenAPI schema that bears on types. */
export const openApiSchema = z.object({
  type: z.enum(['object', 'array', 'string', 'integer', 'number', 'boolean', '']).nullish(),
  description: z.string().nullish(),
  enum: z.array(z.unknown()).nullish(),
  nullable: z.boolean().nullish(),
  default: z.unknown().optional(),
  required: z.array(z.string()).nullish(),
  'x-kubernetes-int-or-string': z.boolean().nullish(),
  'x-kubernetes-preserve-unknown-fields': z.boolean().nullish(),
  'x-kubernetes-embedded-resource': z.boolean().nullish(),
  get properties() {
    return z.record(z.string(), openApiSchema).nullish();
  },
  get items() {
    return openApiSchema.nullish();
  },
  get additionalProperties() {
    return z.union([z.boolean(), openApiSchema]).nullish();
  },
});

export type Schema = z.output<typeof openApiSchema>;

const INDENT = '  ';
const ANY_FIELDS = '[field: string]: unknown';
/** The API server keeps these in an embedded object, whether its schema names them or not. */
const EMBEDDED: Record<string, Schema> = {
  apiVersion: { type: 'string' },
  kind: { type: 'string' },
  metadata: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
};

/** The TypeScript type of what the schema allows. `anyOf` and its like only narrow a CRD's fields, and add none. */
export function typeText(schema: Schema, indent = ''): string {
  return alternatives(schema, indent).join(' | ');
}

function alternatives(schema: Schema, indent: string): string[] {
  // Some CRDs put the choices for an array's items on the array itself.
  const isScalar = schema.type !== 'array' && schema.type !== 'object';
  const literals = schema.enum?.filter((value) => isScalar && value !== null);
  const types =
    literals?.length && literals.every((value) => typeof value !== 'object')
      ? [...new Set(literals.map((value) => toJson(value)))]
      : plainTypes(schema, indent);
  return schema.nullable && types[0] !== 'unknown' ? [...types, 'null'] : types;
}

function plainTypes(schema: Schema, indent: string): string[] {
  if (schema['x-kubernetes-int-or-string']) return ['number', 'string'];
  if (schema.type === 'object' || schema.properties) return [objectText(schema, indent)];
  if (schema.type !== 'array') return [schema.type === 'integer' ? 'number' : schema.type || 'unknown'];
  const item = alternatives(schema.items ?? {}, indent);
  return [item.length > 1 ? `(${item.join(' | ')})[]` : `${item[0]}[]`];
}

/** `nameOf` may give a field's type a name of its own. */
export function objectText(schema: Schema, indent: string, nameOf?: (field: string) => string | undefined): string {
  const inner = indent + INDENT;
  const { additionalProperties: others } = schema;
  const properties = { ...schema.properties, ...(schema['x-kubernetes-embedded-resource'] && EMBEDDED) };
  const required = new Set(schema.required);
  const members = Object.entries(properties).map(([field, child]) => {
    const key = /^[A-Za-z_$][\w$]*$/.test(field) ? field : toJson(field);
    // The API server fills in a default before it asks for the field.
    const mark = required.has(field) && child.default === undefined ? '' : '?';
    return `${commentText(child, inner)}${inner}${key}${mark}: ${nameOf?.(field) ?? typeText(child, inner)};\n`;
  });
  if (members.length === 0)
    return `{ ${others && others !== true ? `[key: string]: ${typeText(others, indent)}` : ANY_FIELDS} }`;
  const open = others || schema['x-kubernetes-preserve-unknown-fields'] ? `${inner}${ANY_FIELDS};\n` : '';
  return `{\n${members.join('')}${open}${indent}}`;
}

/** A description is somebody else's text: it may neither end the comment nor give the compiler a directive. */
export function commentText({ description, default: fallback }: Schema, indent: string): string {
  const text = [description?.trim(), fallback !== undefined && `Default: ${toJson(fallback)}`]
    .filter(Boolean)
    .join('\n\n');
  if (!text) return '';
  const lines = text
    .replaceAll('*/', '*\\/')
    .replaceAll(/(?<!\w)@/g, '\\@')
    .split(/\r\n|[\n\r\u2028\u2029]/);
  if (lines.length === 1) return `${indent}/** ${lines[0]} */\n`;
  return `${indent}/**\n${lines.map((line) => `${`${indent} * ${line}`.trimEnd()}\n`).join('')}${indent} */\n`;
}
