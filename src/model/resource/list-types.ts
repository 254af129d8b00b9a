// How server-side apply merges a list or an object that several clients write.
import type { z } from 'zod';
import { canonicalJson } from './json.ts';
import type { JsonSchema } from './json-schema.ts';

export const LIST_TYPE = 'x-kubernetes-list-type';
export const LIST_MAP_KEYS = 'x-kubernetes-list-map-keys';
export const MAP_TYPE = 'x-kubernetes-map-type';

type KeyOf<List extends z.ZodArray> = keyof z.output<List>[number] & string;

/** A list of objects that these fields tell apart. Each client owns the items that it applies. */
export function listMap<List extends z.ZodArray>(list: List, ...keys: [KeyOf<List>, ...KeyOf<List>[]]): List {
  const identityOf = (item: unknown): unknown => valuesOf(item, keys);
  return withoutRepeats(list, identityOf, `has the same ${keys.join(' and ')} as an earlier item`).meta({
    [LIST_TYPE]: 'map',
    [LIST_MAP_KEYS]: keys,
  });
}

/** What tells an item from the others in a list with this schema, if the list has keys. */
export function mapKeyOf(item: unknown, list: JsonSchema | undefined): string | undefined {
  const keys = list?.[LIST_MAP_KEYS] as string[] | undefined;
  return keys && canonicalJson(valuesOf(item, keys));
}

function valuesOf(item: unknown, keys: readonly string[]): unknown[] {
  return keys.map((key) => (item as Record<string, unknown> | null)?.[key]);
}

/** A list in which no value repeats. Each client owns the values that it applies. */
export function listSet<List extends z.ZodArray>(list: List): List {
  return withoutRepeats(list, (item) => item, 'repeats an earlier item').meta({ [LIST_TYPE]: 'set' });
}

/** An object, record or list that one client owns, and replaces as a whole. */
export function atomic<Schema extends z.ZodObject | z.ZodRecord | z.ZodArray>(schema: Schema): Schema {
  return schema.meta({ [schema.def.type === 'array' ? LIST_TYPE : MAP_TYPE]: 'atomic' }) as Schema;
}

function withoutRepeats<List extends z.ZodArray>(
  list: List,
  identityOf: (item: unknown) => unknown,
  message: string,
): List {
  return list.superRefine((items, ctx) => {
    const seen = new Set<string>();
    for (const [index, item] of items.entries()) {
      const identity = canonicalJson(identityOf(item));
      if (seen.has(identity)) ctx.addIssue({ code: 'custom', path: [index], message });
      seen.add(identity);
    }
  });
}
