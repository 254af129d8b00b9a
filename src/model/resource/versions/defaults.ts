import type { JsonSchema } from '../json-schema.ts';
import { isRecord } from '../object.ts';

/** A value with the defaults that the API server fills in when it takes a request, and when it reads etcd. */
export function withDefaults(value: unknown, schema: JsonSchema | boolean | undefined): unknown {
  if (typeof schema !== 'object') return value;
  const given = value === undefined ? schema.default : value;
  if (Array.isArray(given)) return given.map((item) => withDefaults(item, schema.items));
  if (!isRecord(given)) return given;
  const fields = Object.keys({ ...schema.properties, ...given }).map((name) => [
    name,
    withDefaults(given[name], schema.properties?.[name] ?? schema.additionalProperties),
  ]);
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}
