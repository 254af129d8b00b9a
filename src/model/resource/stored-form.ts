import type { z } from 'zod';
import { canonicalJson } from './json.ts';
import { isRecord } from './object.ts';
import { type Shape, shapeOf } from './schema-shape.ts';
import { originsOf } from './unknown-fields.ts';

type Fields = Record<string, unknown>;
type Schema = z.core.$ZodType | undefined;

/**
 * A merge patch replaces a list whole, so it would also store what a schema made of the items that the handler left
 * alone: its defaults and conversions. This puts those parts back as they are in `stored`. `shown` is what the handler
 * was given, and `patch` its edit of that.
 */
export function inStoredForm(patch: Fields, shown: unknown, stored: unknown, schema: Schema): Fields {
  if (!isRecord(shown) || !isRecord(stored)) return patch;
  const { isRearranged, partAt } = shapeOf(schema, stored);
  if (isRearranged) return patch;
  return Object.fromEntries(
    Object.entries(patch).map(([field, value]) => [
      field,
      (isRecord(value) ? inStoredForm : restored)(value as Fields, shown[field], stored[field], partAt(field)),
    ]),
  );
}

/** Gives `undefined` for a default that is not stored. */
function restored(edited: unknown, shown: unknown, stored: unknown, schema: Schema): unknown {
  if (canonicalJson(edited) === canonicalJson(shown)) return stored;
  if (typeof stored !== 'object' || stored === null) return edited;
  const shape = shapeOf(schema, stored);
  if (shape.isRearranged) return edited;
  if (Array.isArray(edited) && Array.isArray(shown) && Array.isArray(stored) && shown.length === stored.length)
    return restoredList(edited, shown, stored, shape);
  if (!isRecord(edited) || !isRecord(shown) || !isRecord(stored)) return edited;
  return Object.fromEntries(
    Object.entries(edited).map(([field, value]) => [
      field,
      restored(value, shown[field], stored[field], shape.partAt(field)),
    ]),
  );
}

function restoredList(edited: unknown[], shown: unknown[], stored: unknown[], { partAt }: Shape): unknown[] {
  const origins = originsOf(edited, shown);
  const untouched = new Set(origins);
  return edited.map((item, index) => {
    const origin = origins[index];
    if (origin !== undefined) return stored[origin];
    // An item that differs from all that were shown is new, unless it stands where one has gone.
    const editedInPlace = edited.length === shown.length && !untouched.has(index);
    return editedInPlace ? restored(item, shown[index], stored[index], partAt(index)) : item;
  });
}
