import jsonPatch, { type Operation } from 'fast-json-patch';
import type { KubeObject } from '../../resource/object.ts';

/** A copy for a hook to edit. Most hooks read little of a large object, so each part of its body is copied at first use. */
export function draftOf(original: KubeObject): KubeObject {
  const draft = { ...original, metadata: copyOf(original.metadata) };
  for (const [field, part] of Object.entries(original)) {
    if (typeof part !== 'object' || field === 'metadata') continue;
    const settle = (value: unknown): unknown => {
      Object.defineProperty(draft, field, { value, writable: true });
      return value;
    };
    Object.defineProperty(draft, field, { get: () => settle(copyOf(part)), set: settle });
  }
  return draft;
}

/** The JSON Patch from an object to its draft. A part that was never used is the original's own, and is not compared. */
export function patchTo(draft: KubeObject, original: KubeObject): Operation[] {
  const fields = Object.entries(Object.getOwnPropertyDescriptors(draft)).map(([field, state]) => [
    field,
    'value' in state ? state.value : original[field as keyof KubeObject],
  ]);
  return jsonPatch.compare(original, Object.fromEntries(fields) as object);
}

/** A deep copy that shares its strings, which are most of a large object. `structuredClone` would copy them too. */
function copyOf<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  // Spreading first makes every key an own one, so that assigning to `__proto__` is an ordinary assignment.
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key]);
  return copy;
}
