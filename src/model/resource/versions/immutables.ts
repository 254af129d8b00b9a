// The API server checks a request by the rules of its own version alone, so a client of an older version could change
// what the current one holds immutable. Admission makes that comparison in its place.
import { isDeepStrictEqual } from 'node:util';
import { crdNode } from '../crd-node.ts';
import { mentions } from '../crd-rules.ts';
import { fieldPath } from '../errors.ts';
import { elementOf, type JsonSchema } from '../json-schema.ts';
import { mapKeyOf } from '../list-types.ts';
import { isRecord } from '../object.ts';
import type { Resource } from '../resource.ts';
import { IMMUTABLE, IMMUTABLE_MESSAGE, type ImmutableOptions } from '../rules.ts';
import type { Body } from './convert.ts';
import { withDefaults } from './defaults.ts';
import type { Path } from './pruning.ts';

interface Refusal {
  field: string;
  message: string;
}

/** The spec's schema while it still has the marks, which its CRD has as CEL rules. */
const marked = new WeakMap<Resource['crd'], JsonSchema>();

export function changedImmutables({ crd }: Resource, old: Body, updated: Body): Refusal[] {
  const schema = marked.get(crd) ?? crdNode(crd.spec);
  marked.set(crd, schema);
  return changesIn(schema, withDefaults(old.spec ?? {}, schema), withDefaults(updated.spec ?? {}, schema), ['spec']);
}

function changesIn(node: JsonSchema, before: unknown, after: unknown, path: Path): Refusal[] {
  if (IMMUTABLE in node) {
    const { message = IMMUTABLE_MESSAGE, onceSet } = node[IMMUTABLE] as ImmutableOptions;
    const isAllowed = isDeepStrictEqual(before, after) || (onceSet && before === undefined);
    return isAllowed ? [] : [{ field: fieldPath(path), message }];
  }
  if (!mentions(node, IMMUTABLE)) return [];
  const element = elementOf(node);
  if (!element) {
    const fieldIn = (value: unknown, name: string): unknown => (isRecord(value) ? value[name] : undefined);
    return Object.entries(node.properties ?? {}).flatMap(([name, field]) =>
      changesIn(field, fieldIn(before, name), fieldIn(after, name), [...path, name]),
    );
  }
  // An entry may come and go. Only one that stays is compared.
  const entriesOf = (value: unknown): { key: unknown; step: string | number; entry: unknown }[] =>
    Array.isArray(value)
      ? value.map((entry: unknown, step) => ({ key: mapKeyOf(entry, node), step, entry }))
      : Object.entries(value ?? {}).map(([key, entry]) => ({ key, step: key, entry }));
  const earlier = new Map(entriesOf(before).map(({ key, entry }) => [key, entry]));
  return entriesOf(after).flatMap(({ key, step, entry }) =>
    earlier.has(key) ? changesIn(element, earlier.get(key), entry, [...path, step]) : [],
  );
}
