import type { ReplacedManager } from '../../model/controller/controller.ts';
import type { FieldSet, ManagedFieldsEntry } from '../../model/resource/object.ts';

/**
 * Managed fields with those of the `replaced` managers counted as `manager`'s own apply, or `undefined` if they have
 * none. An apply removes only what the same manager applied before, so without this their fields would stay for ever.
 */
export function takeOverFields(
  entries: readonly ManagedFieldsEntry[],
  replaced: readonly ReplacedManager[],
  manager: string,
  apiVersion: string,
): ManagedFieldsEntry[] | undefined {
  const ours = entries.filter(
    (entry) => !entry.subresource && entry.manager === manager && entry.operation === 'Apply',
  );
  const taken: FieldSet[] = [];
  const left = entries.flatMap((entry) => {
    if (ours.includes(entry)) return [];
    const rule = replaced.find((other) => (typeof other === 'string' ? other : other.manager) === entry.manager);
    if (!rule || entry.subresource) return entry;
    if (typeof rule === 'string') {
      taken.push(entry.fieldsV1 ?? {});
      return [];
    }
    const field = `f:${rule.within}`;
    const { [field]: within, ...others } = entry.fieldsV1 ?? {};
    if (!within || ours.length > 0) return entry;
    taken.push({ [field]: within });
    return { ...entry, fieldsV1: others };
  });
  if (taken.length === 0) return undefined;
  const fieldsV1 = [...ours.map((entry) => entry.fieldsV1 ?? {}), ...taken].reduce(union, {});
  return [...left, { manager, operation: 'Apply', apiVersion, fieldsType: 'FieldsV1', fieldsV1 }];
}

function union(left: FieldSet, right: FieldSet): FieldSet {
  const all = { ...left };
  for (const [field, below] of Object.entries(right)) all[field] = union(left[field] ?? {}, below);
  return all;
}
