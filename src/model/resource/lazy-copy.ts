import { copyOf } from './merge-patch.ts';
import type { KubeObject } from './object.ts';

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
 * other, while a large object that it reads little of, or a long list that it only counts, costs next to nothing.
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

/** The fields of a lazy copy as they are now. One that was never used is the original's own, so it must only be read. */
export function fieldsOf(copy: KubeObject): Record<string, unknown> {
  const { original, copied } = (copy as KubeObject & Lazy)[PARTS];
  const valueOf = (field: string): unknown => (copied?.has(field) ? copied.get(field) : original[field]);
  const states = Object.entries(Object.getOwnPropertyDescriptors(copy));
  return Object.fromEntries(states.map(([field, state]) => [field, 'value' in state ? state.value : valueOf(field)]));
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
