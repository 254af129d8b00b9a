import { z } from 'zod';
import { givesOneValue } from './constant.ts';
import { SetupError } from './errors.ts';
import { parseJson, toJson } from './json.ts';

export interface JsonSchema {
  type?: string;
  pattern?: string;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  enum?: unknown[];
  [keyword: string]: unknown;
}

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
/** Left on a node by the zod pass, which does not know the node's path, for the pass that does. */
const REFUSAL = 'x-refusal';
/** zod copies its result through `JSON.stringify`, so keywords that hold a bigint pass through it as text. */
const AS_TEXT = { minimum: 'x-minimum', maximum: 'x-maximum', default: 'x-default' } as const;
const NOT_IN_CRDS = [
  'readOnly',
  'examples',
  'deprecated',
  'contentEncoding',
  'contentMediaType',
  'propertyNames',
  'id',
];
const JSON_TYPES =
  /^(string|number|int|bigint|boolean|object|array|record|enum|literal|template_literal|unknown|any|union|tuple|intersection|optional|nonoptional|nullable|default|prefault|catch|readonly|pipe|lazy)$/;
/** Lookaround and back-references, which Go's regular expressions lack. */
const NOT_RE2 = /(?<!\\)(?:\\\\)*(?:\(\?<?[=!]|\\[1-9]|\\k<)/;

/** A zod schema as the OpenAPI subset that a CRD accepts. Refinements have no form there and are left out. */
export function structuralSchema(schema: z.ZodType, kind: string): JsonSchema {
  const { definitions = {}, ...root } = z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    unrepresentable: 'any',
    override: markRefusals,
  }) as JsonSchema & { definitions?: Record<string, JsonSchema> };

  const convert = (source: JsonSchema, path: string, within: readonly string[]): JsonSchema => {
    const refuse = (problem: string): never => {
      throw new SetupError(`${kind}: ${path} cannot be expressed in a CRD: ${problem}.`);
    };
    const { $ref, ...node } = source;
    if (typeof $ref === 'string') {
      const target = definitions[$ref.slice($ref.lastIndexOf('/') + 1)];
      if (!target || within.includes($ref)) return refuse('it contains itself. Use z.unknown() where it repeats');
      return convert({ ...target, ...node }, path, [...within, $ref]);
    }
    if (node.allOf?.length === 1) {
      const { allOf, ...rest } = node;
      return convert({ ...allOf[0], ...rest }, path, within);
    }
    if (typeof node[REFUSAL] === 'string') refuse(node[REFUSAL]);
    for (const keyword of NOT_IN_CRDS) delete node[keyword];
    for (const [keyword, carrier] of Object.entries(AS_TEXT)) {
      if (typeof node[carrier] === 'string') node[keyword] = parseJson(node[carrier]);
      delete node[carrier];
    }

    const patterns = [node, ...(node.allOf ?? [])].map(({ pattern }) => pattern ?? '');
    if (patterns.some((pattern) => NOT_RE2.test(pattern))) {
      refuse('its pattern has a lookaround or back-reference, which the API server lacks. Check it with .refine()');
    }
    if (node.anyOf ?? node.oneOf) {
      const { anyOf, oneOf, ...rest } = node;
      return { ...(unionOf(anyOf ?? oneOf ?? []) ?? refuse(UNION_REMEDY)), ...rest };
    }

    const { properties, additionalProperties: values, items } = node;
    delete node.additionalProperties;
    if (properties) {
      const fields = Object.entries(properties);
      node.properties = Object.fromEntries(
        fields.map(([name, field]) => [name, convert(field, path ? `${path}.${name}` : name, within)]),
      );
    }
    if (items) node.items = convert(items, `${path}[]`, within);
    if (typeof values === 'object' && Object.keys(values).length > 0) {
      if (properties) refuse('an object cannot have both named fields and .catchall(). Use z.looseObject()');
      node.additionalProperties = convert(values, `${path}.*`, within);
    } else if (values || (!node.type && !node['x-kubernetes-int-or-string'])) {
      node[PRESERVE] = true;
    }
    return node.nullable && node.enum ? nullableEnum(node) : node;
  };
  return convert(root, '', []);
}

const UNION_REMEDY = 'it is a union. Use one object with optional fields, z.enum(), or z.unknown() with .refine()';

function unionOf(options: readonly JsonSchema[]): JsonSchema | undefined {
  const types = [...new Set(options.map(({ type }) => type ?? 'other'))].toSorted();
  if (types.join() === 'integer,string') return { 'x-kubernetes-int-or-string': true };
  if (types.length > 1 || !options.every((option) => option.enum)) return undefined;
  return { type: types[0], enum: options.flatMap((option) => option.enum) };
}

/** The API server holds `null` against an enum even when it is listed there, but not against a pattern. */
function nullableEnum({ enum: values = [], ...node }: JsonSchema): JsonSchema {
  if (node.type !== 'string') return node;
  const words = values.filter((value) => typeof value === 'string');
  return { ...node, pattern: `^(${words.map((word) => word.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')})$` };
}

function markRefusals({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: object }): void {
  const { def } = zodSchema._zod;
  const refusal = refusalOf(def);
  if (refusal) Object.assign(jsonSchema, { [REFUSAL]: refusal });
  if (def.type === 'bigint') Object.assign(jsonSchema, { type: 'integer', format: 'int64' }, boundsOf(def));
  if (def.type !== 'default' && def.type !== 'prefault') return;
  if (holdsBigint(def.defaultValue)) Object.assign(jsonSchema, { [AS_TEXT.default]: toJson(def.defaultValue) });
  // The API server applies the defaults inside a default, as `.prefault()` does.
  else if (def.type === 'prefault' && !('default' in jsonSchema))
    Object.assign(jsonSchema, { default: def.defaultValue });
}

function holdsBigint(value: unknown): boolean {
  return typeof value === 'object' && value ? Object.values(value).some(holdsBigint) : typeof value === 'bigint';
}

function boundsOf({ checks = [] }: z.core.$ZodTypeDef): Record<string, string> {
  const bounds: Record<string, string> = {};
  for (const { _zod } of checks) {
    const { check, value, inclusive } = _zod.def as { check: string; value: bigint; inclusive: boolean };
    if (check === 'greater_than') bounds[AS_TEXT.minimum] = `${inclusive ? value : value + 1n}`;
    if (check === 'less_than') bounds[AS_TEXT.maximum] = `${inclusive ? value : value - 1n}`;
  }
  return bounds;
}

/** What gives a field's value when it is absent, if anything does. */
function defaultOf(def: z.core.$ZodTypes['_zod']['def']): (() => unknown) | undefined {
  if (def.type === 'default' || def.type === 'prefault') return () => def.defaultValue;
  if (def.type !== 'catch') return undefined;
  return () => def.catchValue({ value: undefined, input: undefined, issues: [], error: { issues: [] } });
}

function refusalOf(def: z.core.$ZodTypes['_zod']['def']): string | undefined {
  if (def.type === 'date') return 'JSON has no dates. Use z.iso.datetime()';
  if (def.type === 'bigint' && !('format' in def && def.format === 'int64'))
    return 'a bigint has no limit, and Kubernetes stores 64 bits with a sign. Use z.int64()';
  const fallback = defaultOf(def);
  if (fallback && !givesOneValue(fallback))
    return 'its default varies, and a CRD holds one value for all objects. Use .optional(), and set it in mutate';
  if (def.type === 'tuple') return 'it is a tuple. Use an object or z.array()';
  if (def.type === 'intersection') return 'it is an intersection. Use .extend()';
  if (!JSON_TYPES.test(def.type)) return `JSON has no ${def.type}. Use a string, number, object or array`;
  const flags = def.checks?.map((check) => (check._zod.def as { pattern?: RegExp }).pattern?.flags ?? '');
  if (flags?.some((flag) => /[ims]/.test(flag))) return 'its pattern has flags. Spell them out, as in [a-zA-Z]';
  return undefined;
}
