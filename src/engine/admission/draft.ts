import jsonPatch, { type Operation } from 'fast-json-patch';
import { copyOf, mergePatch, toWire } from '../../model/resource/merge-patch.ts';
import type { KubeObject } from '../../model/resource/object.ts';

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
  const edited = Object.fromEntries(fields) as Record<string, unknown>;
  try {
    return jsonPatch.compare(original, edited);
  } catch {
    // The library cannot copy a value that holds a bigint. Any other cause throws again here.
    return wholeFields(original, toWire(edited));
  }
}

/** A patch that sets each changed top-level field as a whole. */
function wholeFields(original: KubeObject, edited: Record<string, unknown>): Operation[] {
  return Object.keys(mergePatch(original, edited) ?? {}).map((field) => {
    const path = `/${jsonPatch.escapePathComponent(field)}`;
    return Object.hasOwn(edited, field) ? { op: 'add', path, value: edited[field] } : { op: 'remove', path };
  });
}
