import type { FieldSet, ManagedFieldsEntry } from '../resource/object.ts';

/**
 * Managed fields with those of the `replaced` managers counted as `manager`'s own apply, or `undefined` if they have
 * none. An apply removes only what the same manager applied before, so without this their fields would stay for ever.
 */
export function takeOverFields(
  entries: readonly ManagedFieldsEntry[],
  replaced: readonly string[],
  manager: string,
  apiVersion: string,
): ManagedFieldsEntry[] | undefined {
  const theirs = entries.filter((entry) => !entry.subresource && replaced.includes(entry.manager));
  if (theirs.length === 0) return undefined;
  const ours = entries.filter(
    (entry) => !entry.subresource && entry.manager === manager && entry.operation === 'Apply',
  );
  const merged = [...ours, ...theirs];
  const fieldsV1 = merged.reduce<FieldSet>((all, entry) => union(all, entry.fieldsV1 ?? {}), {});
  return [
    ...entries.filter((entry) => !merged.includes(entry)),
    { manager, operation: 'Apply', apiVersion, fieldsType: 'FieldsV1', fieldsV1 },
  ];
}

function union(left: FieldSet, right: FieldSet): FieldSet {
  const all = { ...left };
  for (const [field, below] of Object.entries(right)) all[field] = union(left[field] ?? {}, below);
  return all;
}
