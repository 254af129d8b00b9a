// zod drops the fields that a schema does not name. They are put back, or writing a list would lose them.
import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { canonicalJson } from './json.ts';
import { isRecord } from './object.ts';
import { shapeOf } from './schema-shape.ts';

type Fields = Record<string, unknown>;

/** `parsed` is what the schema has made of `raw`. */
export function overlay(raw: unknown, parsed: unknown, schema: z.core.$ZodType | undefined): unknown {
  if (raw === parsed) return parsed;
  // The schema was shown the nearest number. The handler gets that only if it would be written with the same digits.
  if (typeof raw === 'bigint' && parsed === Number(raw)) return `${parsed}` === `${raw}` ? parsed : raw;
  if (typeof raw !== 'object' || raw === null) return parsed;
  const { isRearranged, pipe, partAt } = shapeOf(schema, raw);
  if (pipe) return throughPipe(raw, parsed, pipe);
  if (isRearranged) return parsed;
  if (Array.isArray(raw) && Array.isArray(parsed) && raw.length === parsed.length)
    return parsed.map((item, index) => overlay(raw[index], item, partAt(index)));
  if (!isRecord(raw) || !isPlain(parsed)) return parsed;
  const merged = { ...raw };
  for (const key of Object.keys(raw)) if (!Object.hasOwn(parsed, key) && partAt(key)) delete merged[key];
  for (const key of Object.keys(parsed)) merged[key] = overlay(raw[key], parsed[key], partAt(key));
  return merged;
}

function throughPipe(raw: unknown, parsed: unknown, pipe: z.core.$ZodPipeDef): unknown {
  const { success, data: halfway } = (pipe.in as z.ZodType).safeParse(raw);
  if (!success) return parsed;
  const whole = overlay(raw, halfway, pipe.in);
  const isFunction = pipe.out._zod.def.type === 'transform' || 'transform' in pipe;
  return isFunction ? throughFunction(halfway, whole, parsed) : overlay(whole, parsed, pipe.out);
}

/** A function has made `after` of `before`, and `whole` is `before` with its unknown fields. An item is known by its content. */
function throughFunction(before: unknown, whole: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, whole)) return after;
  if (isDeepStrictEqual(before, after)) return whole;
  if (Array.isArray(before) && Array.isArray(whole) && Array.isArray(after)) {
    const origins = originsOf(after, before);
    return after.map((item: unknown, index) => {
      const origin = origins[index];
      // Values that JSON cannot tell apart, such as a date and its text, are not the same.
      return origin !== undefined && isDeepStrictEqual(item, before[origin]) ? (whole[origin] as unknown) : item;
    });
  }
  if (!isRecord(before) || !isRecord(whole) || !isPlain(after)) return after;
  return Object.fromEntries([
    ...Object.entries(whole).filter(([key]) => !Object.hasOwn(before, key)),
    ...Object.entries(after).map(([key, part]) => [key, throughFunction(before[key], whole[key], part)]),
  ]) as Fields;
}

/** For each item, the place among `earlier` of one that is equal. No place is given twice. */
export function originsOf(items: readonly unknown[], earlier: readonly unknown[]): (number | undefined)[] {
  const places = Map.groupBy([...earlier.keys()].toReversed(), (index) => canonicalJson(earlier[index]));
  return items.map((item) => places.get(canonicalJson(item))?.pop());
}

function isPlain(value: unknown): value is Fields {
  return isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
}
