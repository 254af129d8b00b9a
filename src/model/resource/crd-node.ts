// The part of a CRD for each type of zod schema.
import { z } from 'zod';
import { lengthKeywords, numberKeywords, patternKeywords, stringKeywords } from './check-keywords.ts';
import { crdDefault } from './crd-default.ts';
import { withCheckedListType } from './crd-list-types.ts';
import { mentions } from './crd-rules.ts';
import { escapePattern } from './go-pattern.ts';
import { Inexpressible, INT_OR_STRING, type JsonSchema, pathTo, PRESERVE } from './json-schema.ts';
import { IMMUTABLE, RULES } from './rules.ts';

type Convert = (schema: z.core.$ZodType, path?: string) => JsonSchema;

/** What `.meta()` can put in a CRD. Its other keys are for other tools. */
const KEYWORDS = new RegExp(
  '^(description|title|example|externalDocs|type|format|nullable|default|enum|pattern|required|properties|items|not|' +
    '(all|any|one)Of|multipleOf|(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|x-immutable|x-kubernetes-' +
    '(validations|list-type|list-map-keys|map-type|int-or-string|embedded-resource|preserve-unknown-fields))$',
);
const REMEDIES: Record<string, string> = {
  date: 'JSON has no dates. Use z.iso.datetime()',
  bigint: 'a bigint has no limit, and Kubernetes stores 64 bits with a sign. Use z.int64()',
  tuple: 'it is a tuple. Use an object or z.array()',
  intersection: 'it is an intersection. Use .extend()',
  union: 'it is a union. Use one object with optional fields, z.enum(), or z.unknown() with .refine()',
};
/** Far deeper than any real schema. A function that makes a new schema at each level never repeats one. */
const MAX_DEPTH = 200;

/** Throws `Inexpressible`. The result still needs `completeRules`. */
export function crdNode(schema: z.core.$ZodType, path = '', within: readonly unknown[] = []): JsonSchema {
  if (within.includes(schema) || within.length > MAX_DEPTH) {
    throw new Inexpressible(path, 'it contains itself. Use z.unknown() where it repeats');
  }
  const convert: Convert = (part, at = path) => crdNode(part, at, [...within, schema]);
  const node = nodeOf(schema as z.core.$ZodTypes, path, convert);
  const meta = keywordsOf(schema, path);
  if (node[RULES] && meta[RULES]) meta[RULES] = [node[RULES], meta[RULES]].flat();
  return withCheckedListType(nullableEnum(merged(schema._zod.def, node, meta)), path);
}

/** The keywords keep the order of zod's own JSON Schema. People commit printed CRDs, and review what changes in them. */
function merged(def: z.core.$ZodTypeDef, node: JsonSchema, meta: JsonSchema): JsonSchema {
  const own = def.type === 'default' && 'default' in node && { default: node.default };
  const { [PRESERVE]: preserve, ...rest }: JsonSchema = { ...own, ...('innerType' in def && meta), ...node, ...meta };
  return preserve ? { ...rest, [PRESERVE]: preserve } : rest;
}

function keywordsOf(schema: z.core.$ZodType, path: string): JsonSchema {
  const entries = Object.entries(z.globalRegistry.get(schema) ?? {});
  const misspelt = entries.find(([key]) => key.startsWith('x-kubernetes-') && !KEYWORDS.test(key));
  if (misspelt) throw new Inexpressible(path, `a CRD has no ${misspelt[0]}`);
  if (entries.some(([key]) => key === 'uniqueItems')) throw new Inexpressible(path, 'use listSet() for uniqueItems');
  return Object.fromEntries(entries.filter(([key, value]) => KEYWORDS.test(key) && value !== undefined));
}

function nodeOf(schema: z.core.$ZodTypes, path: string, convert: Convert): JsonSchema {
  const { def } = schema._zod;
  if ('coerce' in def && def.coerce && !REMEDIES[def.type]) return anything(path);
  switch (def.type) {
    case 'string':
      return stringKeywords(schema);
    case 'template_literal':
      return { type: 'string', ...patternKeywords([schema._zod.pattern!]) };
    case 'number':
      return numberKeywords(schema as z.core.$ZodNumber);
    case 'bigint':
      if (!('format' in def) || def.format !== 'int64') break;
      return numberKeywords(schema as z.core.$ZodBigInt);
    case 'boolean':
      return { type: 'boolean' };
    case 'enum':
    case 'literal':
    case 'null':
      return enumOf([...schema._zod.values!], path);
    case 'any':
    case 'unknown':
      return anything(path);
    case 'array':
      return { ...lengthKeywords(schema, 'Items'), type: 'array', items: convert(def.element, `${path}[]`) };
    case 'object':
      return objectOf(def, path, convert);
    case 'record':
      return recordOf(def, path, convert);
    case 'union':
      return unionOf(def, path, convert);
    case 'optional': {
      const node = convert(def.innerType);
      // An absent value reaches a .default() within, but not a .catch().
      if (node[PRESERVE] && def.innerType._zod.optin === 'optional') delete node.default;
      return node;
    }
    case 'nonoptional':
    case 'readonly':
      return convert(def.innerType);
    case 'lazy':
      return convert((schema as z.core.$ZodLazy)._zod.innerType);
    case 'nullable':
      return { nullable: true, ...convert(def.innerType) };
    case 'pipe':
      return def.in._zod.def.type === 'transform' ? anything(path, convert(def.out)) : convert(def.in);
    case 'default':
    case 'prefault':
    case 'catch': {
      const inner = convert(def.innerType);
      const { default: _overridden, ...node } = def.type === 'catch' ? anything(path, inner) : inner;
      const value = crdDefault(schema as z.core.$ZodDefault, node, path);
      return value === undefined ? node : { default: value, ...node };
    }
    default:
  }
  throw new Inexpressible(path, REMEDIES[def.type] ?? `JSON has no ${def.type}. Use a string, number, object or array`);
}

/** For what zod takes in any form, as under `.catch()` or `z.preprocess()`. `inner` is what it makes of it. */
function anything(path: string, inner: JsonSchema = {}): JsonSchema {
  refuseLostRules(inner, path);
  return {
    ...(inner.description !== undefined && { description: inner.description }),
    nullable: true,
    [PRESERVE]: true,
  };
}

function refuseLostRules(dropped: JsonSchema, path: string): void {
  if (mentions(dropped, RULES) || mentions(dropped, IMMUTABLE)) {
    throw new Inexpressible(
      path,
      'it takes values in several forms, so a rule within it would not apply. Use .refine()',
    );
  }
}

function objectOf({ shape, catchall }: z.core.$ZodObjectDef, path: string, convert: Convert): JsonSchema {
  const fields = Object.entries(shape);
  const required = fields.filter(([, field]) => !field._zod.optin).map(([name]) => name);
  const others = catchall && catchall._zod.def.type !== 'never' ? valuesOf(convert(catchall, `${path}.*`)) : {};
  if (others.additionalProperties) {
    if (fields.length === 0) return { type: 'object', ...others };
    throw new Inexpressible(path, 'an object cannot have both named fields and .catchall(). Use z.looseObject()');
  }
  const properties = Object.fromEntries(fields.map(([name, field]) => [name, convert(field, pathTo(path, name))]));
  return { type: 'object', properties, ...(required.length > 0 && { required }), ...others };
}

function recordOf(def: z.core.$ZodRecordDef, path: string, convert: Convert): JsonSchema {
  const values = convert(def.valueType, `${path}.*`);
  const keys = 'partial' in def && def.partial ? undefined : def.keyType._zod.values;
  const required = keys && !def.valueType._zod.optin && values.type ? [...keys].map(String) : [];
  return {
    type: 'object',
    ...(required.length > 0 && { required }),
    // A loose record checks only the values of keys that fit.
    ...valuesOf(def.mode === 'loose' ? anything(path, values) : values),
  };
}

function valuesOf(values: JsonSchema): JsonSchema {
  const isAnything = Object.keys(values).every((key) => key === PRESERVE || key === 'nullable');
  return isAnything ? { [PRESERVE]: true } : { additionalProperties: values };
}

function enumOf(listed: readonly unknown[], path: string): JsonSchema {
  const values = listed.filter((value) => value !== undefined && value !== null);
  const nullable = listed.includes(null);
  const types = new Set(values.map((value) => typeof value));
  if (types.has('bigint')) throw new Inexpressible(path, 'a literal cannot be a bigint. Use a number, or z.int64()');
  if (types.size === 0 && !nullable) throw new Inexpressible(path, 'it accepts no value. Leave it out');
  if (types.size !== 1) return { ...(nullable && { nullable }), [PRESERVE]: true };
  return { type: typeof values[0], enum: values, ...(nullable && { nullable }) };
}

function unionOf(def: z.core.$ZodUnionDef, path: string, convert: Convert): JsonSchema {
  const all = def.options.map((option) => convert(option));
  const options = all.filter((_, index) => def.options[index]!._zod.def.type !== 'null');
  const nullable = all.some((option) => option.nullable) && { nullable: true };
  if (options.length === 1) return { ...options[0], ...nullable };
  for (const option of options) refuseLostRules(option, path);
  const types = [...new Set(options.map(({ type }) => type ?? 'other'))].toSorted().join();
  if (types === 'integer,string') {
    const [{ pattern } = {}, second] = options.filter(({ type }) => type === 'string');
    return { [INT_OR_STRING]: true, ...(pattern && !second && { pattern }), ...nullable };
  }
  if (!/^(string|integer|number|boolean)$/.test(types)) throw new Inexpressible(path, REMEDIES.union!);
  const values = options.every((option) => option.enum) && { enum: options.flatMap((option) => option.enum) };
  return { type: types, ...values, ...nullable };
}

/** The API server holds `null` against an enum even when it is listed there, but not against a pattern. */
function nullableEnum(node: JsonSchema): JsonSchema {
  const { enum: values, ...rest } = node;
  if (!values || !node.nullable) return node;
  if (node.type !== 'string') return rest;
  return { ...rest, pattern: `^(${values.map((word) => escapePattern(String(word))).join('|')})$` };
}
