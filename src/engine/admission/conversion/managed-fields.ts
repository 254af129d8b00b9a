import type { FieldSet, ManagedFieldsEntry } from '../../../model/resource/object.ts';
import { mergePatched } from '../../../model/resource/merge-patch.ts';

/**
 * Moves the entries of these versions to another, or gives `undefined` if there are none. A server-side apply fails on an
 * object with an entry in a version that its CRD no longer has. Each manager keeps the fields whose paths are the same.
 */
export function movedEntries(
  entries: readonly ManagedFieldsEntry[] = [],
  from: readonly string[],
  to: string,
): ManagedFieldsEntry[] | undefined {
  const moves = ({ apiVersion = '' }: ManagedFieldsEntry): boolean => from.includes(apiVersion);
  if (!entries.some(moves)) return undefined;
  const moved = entries.map((entry) => (moves(entry) ? { ...entry, apiVersion: to } : entry));
  const alike = Map.groupBy(moved, ({ manager, operation, apiVersion, subresource }) =>
    JSON.stringify([manager, operation, apiVersion, subresource]),
  );
  return [...alike.values()].map((group) => ({
    ...group.at(-1)!,
    fieldsV1: group.reduce<FieldSet>((union, { fieldsV1 = {} }) => mergePatched(union, fieldsV1), {}),
  }));
}
