import { copyOf } from './merge-patch.ts';
import type { KubeObject } from './object.ts';

const PARTS = Symbol('parts');

type Fields = Record<string, unknown>;
/** `current` is made when a field is first used. Where it still has the original's own value, that field is unused. */
type Parts = { original: Fields; current: Fields | undefined };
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
  const copy: Fields = {};
  Object.defineProperty(copy, PARTS, { value: { original, current: undefined } satisfies Parts });
  for (const field in original) {
    const value = (original as Fields)[field];
    if (typeof value === 'object' || field === '__proto__') Object.defineProperty(copy, field, accessorOf(field));
    else copy[field] = value;
  }
  return copy as KubeObject;
}

/** The fields of a lazy copy as they are now. One that was never used is the original's own, so it must only be read. */
export function fieldsOf(copy: KubeObject): Fields {
  const { original, current = original } = (copy as KubeObject & Lazy)[PARTS];
  const states = Object.entries(Object.getOwnPropertyDescriptors(copy));
  return Object.fromEntries(states.map(([field, state]) => [field, 'value' in state ? state.value : current[field]]));
}

function accessorOf(field: string): PropertyDescriptor {
  let accessor = accessors.get(field);
  if (accessor) return accessor;
  accessor = {
    enumerable: true,
    configurable: true,
    get(this: Lazy): unknown {
      const parts = this[PARTS];
      const current = currentOf(parts);
      if (current[field] === parts.original[field]) current[field] = copyOf(current[field]);
      return current[field];
    },
    set(this: Lazy, value: unknown): void {
      currentOf(this[PARTS])[field] = value;
    },
  };
  if (accessors.size < MAX_ACCESSORS) accessors.set(field, accessor);
  return accessor;
}

function currentOf(parts: Parts): Fields {
  return (parts.current ??= { ...parts.original });
}
