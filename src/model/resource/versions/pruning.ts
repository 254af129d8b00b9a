import { crdOf } from '../crd.ts';
import { toWire } from '../merge-patch.ts';
import { isRecord } from '../object.ts';
import type { Resource } from '../resource.ts';
import type { JsonSchema } from '../structural-schema.ts';

export type Path = (string | number)[];

const schemas = new WeakMap<Resource['crd'], JsonSchema>();

/** The schema that one version has in the CRD. */
export function crdSchemaOf(resource: Resource): JsonSchema {
  let schema = schemas.get(resource.crd);
  if (!schema) {
    schema = toWire(crdOf(resource).spec.versions[0]!.schema!.openAPIV3Schema) as JsonSchema;
    schemas.set(resource.crd, schema);
  }
  return schema;
}

/**
 * What the API server keeps of a value: the fields that its schema names, and none that is `undefined`. It also leaves out
 * a part of the wrong type, which the API server would refuse. `onDrop` hears the path of each part that is left out.
 */
export function pruned(value: unknown, schema: JsonSchema, onDrop?: (path: Path) => void, path: Path = []): unknown {
  if (value === undefined) return undefined;
  if (!hasType(value, schema)) return onDrop?.(path);
  const within = (part: unknown, inner: JsonSchema, step: string | number): unknown =>
    pruned(part, inner, onDrop, onDrop ? [...path, step] : path);
  const { items, properties = {}, additionalProperties: values } = schema;
  if (Array.isArray(value)) {
    return items ? value.map((item, index) => within(item, items, index)).filter((item) => item !== undefined) : value;
  }
  if (!isRecord(value)) return value;
  const fields: [string, unknown][] = [];
  for (const [name, field] of Object.entries(value)) {
    if (field === undefined) continue;
    const inner = Object.hasOwn(properties, name) ? properties[name] : isRecord(values) ? values : undefined;
    const kept = inner ? within(field, inner, name) : keepsUnknown(schema, name) ? field : onDrop?.([...path, name]);
    if (kept !== undefined) fields.push([name, kept]);
  }
  return Object.fromEntries(fields);
}

/** Whether a field that the schema requires is absent, at any depth. */
export function lacksRequired(value: unknown, schema: JsonSchema | boolean | undefined): boolean {
  if (typeof schema !== 'object') return false;
  if (Array.isArray(value)) return value.some((item) => lacksRequired(item, schema.items));
  if (!isRecord(value)) return false;
  return (
    ((schema.required ?? []) as string[]).some((name) => value[name] === undefined) ||
    Object.entries(value).some(([name, field]) =>
      lacksRequired(field, schema.properties?.[name] ?? schema.additionalProperties),
    )
  );
}

function keepsUnknown(schema: JsonSchema, name: string): boolean {
  if (schema['x-kubernetes-embedded-resource'] && ['apiVersion', 'kind', 'metadata'].includes(name)) return true;
  return schema['x-kubernetes-preserve-unknown-fields'] === true || schema.additionalProperties === true;
}

function hasType(value: unknown, { type, nullable }: JsonSchema): boolean {
  if (type === undefined) return true;
  if (value === null) return nullable === true;
  if (type === 'object') return isRecord(value);
  if (type === 'array') return Array.isArray(value);
  if (type === 'integer' || type === 'number') return typeof value === 'bigint' || Number.isFinite(value);
  return typeof value === type;
}
