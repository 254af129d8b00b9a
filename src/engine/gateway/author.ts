// Who made a change, as far as `managedFields` proves it. The API server moves the time of a manager's entry when that
// manager sets a field, and adds the field to it. Removing a field leaves no trace, times are whole seconds, and the
// entry of a `scale` has no time. So the entry with the latest time may well be somebody else's.
import { crc32 } from 'node:zlib';
import type { FieldSet, ManagedFieldsEntry } from '../../model/resource/object.ts';

/** For each entry, a hash of its manager and time, and then how many fields it owns. Small integers take the least memory. */
export type ManagerMarks = readonly number[];

export function marksOf(entries: ManagedFieldsEntry[] = []): ManagerMarks {
  const marks = Array.from({ length: 2 * entries.length }, () => 0);
  for (const [index, { manager, operation, subresource, apiVersion, time, fieldsV1 }] of entries.entries()) {
    marks[2 * index] = crc32(`${manager} ${operation} ${subresource} ${apiVersion} ${time}`) >>> 2;
    marks[2 * index + 1] = sizeOf(fieldsV1);
  }
  return marks;
}

/** The manager of the one entry that is new, has a new time or has gained fields. The marks are of consecutive versions. */
export function authorOf(
  entries: ManagedFieldsEntry[] = [],
  before: ManagerMarks,
  after: ManagerMarks,
): string | undefined {
  const advanced = entries.filter((_, index) => {
    const earlier = before.findIndex((mark, place) => place % 2 === 0 && mark === after[2 * index]);
    return earlier < 0 || before[earlier + 1]! < after[2 * index + 1]!;
  });
  return advanced.length === 1 ? advanced[0]!.manager : undefined;
}

function sizeOf(fields: FieldSet = {}): number {
  let size = 0;
  for (const name in fields) size += 1 + sizeOf(fields[name]);
  return size;
}
