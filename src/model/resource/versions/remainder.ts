// What a conversion cannot express. It is found by converting back, and travels with the object in an annotation.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { digest } from '../digest.ts';
import { canonicalJson, parseJson } from '../json.ts';
import { elementOf, type JsonSchema } from '../json-schema.ts';
import { mapKeyOf } from '../list-types.ts';
import { isRecord } from '../object.ts';

/** How a value differs from what came back from the other version. */
export type Remainder =
  /** `value` stood where something with the digest `was` came back. Either is absent if the field was. */
  | { value?: unknown; was?: string | undefined }
  | { fields: [name: string, Remainder][] }
  /** Each item of a list as it came back, so that it can be found after the list has been edited. */
  | { items: { was: string; name?: string | undefined; lost?: Remainder | undefined }[] };

const remainderSchema: z.ZodType<Remainder> = z.lazy(() =>
  z.union([
    z.strictObject({ fields: z.array(z.tuple([z.string(), remainderSchema])) }),
    z.strictObject({
      items: z.array(z.object({ was: z.string(), name: z.string().optional(), lost: remainderSchema.optional() })),
    }),
    z.strictObject({ value: z.unknown().optional(), was: z.string().optional() }),
  ]),
);

/** Anybody who can edit an object can edit its annotations, and that must not make the object unreadable. */
export function parseRemainder(text: string | undefined): Remainder | undefined {
  try {
    return text === undefined ? undefined : remainderSchema.parse(parseJson(text));
  } catch {
    return undefined;
  }
}

/** `undefined` if nothing was lost. */
export function remainderOf(
  original: unknown,
  returned: unknown,
  schema: JsonSchema | undefined,
): Remainder | undefined {
  if (isRecord(original) && isRecord(returned)) {
    const fields = [...new Set([...Object.keys(original), ...Object.keys(returned)])].toSorted().flatMap((name) => {
      const lost = remainderOf(own(original, name), own(returned, name), schemaOf(name, schema));
      return lost ? [[name, lost] satisfies [string, Remainder]] : [];
    });
    return fields.length > 0 ? { fields } : undefined;
  }
  if (isDeepStrictEqual(original, returned)) return undefined;
  if (Array.isArray(original) && Array.isArray(returned) && original.length === returned.length) {
    return {
      items: returned.map((item, index) => ({
        was: digestOf(item)!,
        name: nameOf(item, schema),
        lost: remainderOf(original[index], item, schema?.items),
      })),
    };
  }
  return { value: original, was: digestOf(returned) };
}

/** Puts back what was lost, wherever the value has not been edited since. */
export function restored(returned: unknown, remainder: Remainder | undefined, schema: JsonSchema | undefined): unknown {
  if (!remainder) return returned;
  if ('fields' in remainder) {
    if (!isRecord(returned)) return returned;
    const fields = remainder.fields.map(
      ([name, lost]) => [name, restored(own(returned, name), lost, schemaOf(name, schema))] as const,
    );
    return Object.fromEntries(
      [...new Map([...Object.entries(returned), ...fields])].filter(([, field]) => field !== undefined),
    );
  }
  if (!('items' in remainder)) return digestOf(returned) === remainder.was ? remainder.value : returned;
  if (!Array.isArray(returned)) return returned;

  // An item is known by its content, or else by its name. One with no name is known by its place in a list of the same length.
  const { items } = remainder;
  const unclaimed = new Set(items);
  const claim = (item: (typeof items)[number] | undefined): typeof item =>
    item && unclaimed.delete(item) ? item : undefined;
  const byContent = Map.groupBy(items.toReversed(), ({ was }) => was);
  const unedited = returned.map((item) => claim(byContent.get(digestOf(item)!)?.pop()));
  const byName = Map.groupBy([...unclaimed].toReversed(), ({ name }) => name);
  return returned.map((item, index) => {
    const name = nameOf(item, schema);
    const inPlace = items.length === returned.length ? items[index] : undefined;
    const origin = unedited[index] ?? claim(name === undefined ? inPlace : byName.get(name)?.pop());
    return restored(item, origin?.lost, schema?.items);
  });
}

/** The remainder in parts that can be put back one by one, each with its path. A list is one part. */
export function partsOf(remainder: Remainder, path: string[] = []): { path: string[]; part: Remainder }[] {
  if (!('fields' in remainder)) return [{ path, part: remainder }];
  return remainder.fields.flatMap(([name, lost]) =>
    partsOf(lost, [...path, name]).map((found) => ({ ...found, part: { fields: [[name, found.part]] } })),
  );
}

function own(record: Record<string, unknown>, name: string): unknown {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}

function digestOf(value: unknown): string | undefined {
  return value === undefined ? undefined : digest(canonicalJson(value));
}

function schemaOf(field: string, object: JsonSchema | undefined): JsonSchema | undefined {
  return object && (object.properties?.[field] ?? elementOf(object));
}

/** Its keys, if the list has them. */
function nameOf(item: unknown, list: JsonSchema | undefined): string | undefined {
  return mapKeyOf(item, list) ?? (isRecord(item) && typeof item.name === 'string' ? item.name : undefined);
}
