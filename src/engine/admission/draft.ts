import jsonPatch, { type Operation } from 'fast-json-patch';
import { fieldsOf } from '../../model/resource/lazy-copy.ts';
import { mergePatch, toWire } from '../../model/resource/merge-patch.ts';
import type { KubeObject } from '../../model/resource/object.ts';

/** The JSON Patch from an object to its lazy copy. A part that was never used is the original's own, and is not compared. */
export function patchTo(draft: KubeObject, original: KubeObject): Operation[] {
  return patchBetween(original, fieldsOf(draft));
}

export function patchBetween(original: KubeObject, edited: object): Operation[] {
  try {
    return jsonPatch.compare(original, edited);
  } catch {
    // The library cannot copy a value that holds a bigint. Any other cause throws again here.
    return wholeFields(original, toWire({ ...edited }));
  }
}

/** A patch that sets each changed top-level field as a whole. */
function wholeFields(original: KubeObject, edited: Record<string, unknown>): Operation[] {
  return Object.keys(mergePatch(original, edited) ?? {}).map((field) => {
    const path = `/${jsonPatch.escapePathComponent(field)}`;
    return Object.hasOwn(edited, field) ? { op: 'add', path, value: edited[field] } : { op: 'remove', path };
  });
}
