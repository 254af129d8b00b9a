import { copyOf } from '../../../model/resource/merge-patch.ts';
import type { KubeObject } from '../../../model/resource/object.ts';

const PARTS = Symbol('parts');

/** Each field of the original, or of the copy once it has been asked for. */
type Parts = { original: Record<string, unknown>; copied: Map<string, unknown> | undefined };
type Lazy = { [PARTS]: Parts };

/** By field. Objects that share their accessors also share their shape, which keeps them quick to make. */
const accessors = new Map<string, PropertyDescriptor>();
/** Far more than the top-level fields of all the kinds that a program reads, unless their names are data. */
const MAX_ACCESSORS = 1000;

/**
 * A plain object that copies each top-level field of `original` when it is first used. A handler can change it like any
 * other, while a list of thousands that it only counts or picks from costs next to nothing.
 */
export function lazyCopyOf(original: KubeObject): KubeObject {
  const copy: Record<string, unknown> = {};
  Object.defineProperty(copy, PARTS, { value: { original, copied: undefined } satisfies Parts });
  for (const [field, value] of Object.entries(original)) {
    if (typeof value === 'object' || field === '__proto__') Object.defineProperty(copy, field, accessorOf(field));
    else copy[field] = value;
  }
  return copy as KubeObject;
}

function accessorOf(field: string): PropertyDescriptor {
  const accessor = accessors.get(field) ?? {
    enumerable: true,
    configurable: true,
    get(this: Lazy): unknown {
      const parts = this[PARTS];
      parts.copied ??= new Map();
      if (!parts.copied.has(field)) parts.copied.set(field, copyOf(parts.original[field]));
      return parts.copied.get(field);
    },
    set(this: Lazy, value: unknown): void {
      (this[PARTS].copied ??= new Map()).set(field, value);
    },
  };
  if (accessors.size < MAX_ACCESSORS) accessors.set(field, accessor);
  return accessor;
}
