import { isDeepStrictEqual } from 'node:util';
import { parseJson, toJson } from './json.ts';
import { isRecord } from './object.ts';

/** What a value is once it has been sent: no `undefined`, dates as strings. Also a deep copy. */
export function toWire<T>(value: T): T {
  return parseJson(toJson(value)) as T;
}

/** A deep copy of parsed JSON. Unlike `structuredClone` it shares the strings, which are most of a large object. */
export function copyOf<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  // A schema may have made a Date or a URL of a field.
  if (typeof (value as { toJSON?: unknown }).toJSON === 'function') return value;
  // Spreading first makes every key an own one, so that assigning to `__proto__` is an ordinary assignment.
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key]);
  return copy;
}

/** The RFC 7386 patch from one JSON object to another, or `undefined` if they are equal. */
export function mergePatch(from: object, to: object): Record<string, unknown> | undefined {
  const before = new Map<string, unknown>(Object.entries(from));
  const changes: [string, unknown][] = [];
  for (const [key, value] of Object.entries(to)) {
    const old = before.get(key);
    before.delete(key);
    if (isRecord(old) && isRecord(value)) {
      const patch = mergePatch(old, value);
      if (patch) changes.push([key, patch]);
    } else if (!isDeepStrictEqual(old ?? null, value)) {
      changes.push([key, value]);
    }
  }
  for (const key of before.keys()) changes.push([key, null]);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** The result of an RFC 7386 patch. What it leaves alone is shared with `object`. */
export function mergePatched<T extends object>(object: T, patch: object): T {
  const fields = new Map<string, unknown>(Object.entries(object));
  for (const [key, value] of Object.entries(patch)) {
    const old = fields.get(key);
    if (value === null) fields.delete(key);
    else if (value !== undefined)
      fields.set(key, isRecord(value) ? mergePatched(isRecord(old) ? old : {}, value) : value);
  }
  return Object.fromEntries(fields) as T;
}
