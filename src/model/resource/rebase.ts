import { isDeepStrictEqual } from 'node:util';
import { canonicalJson } from './json.ts';
import { isRecord } from './object.ts';

type Fields = Record<string, unknown>;

export interface Rebased {
  patch: Fields;
  /** Somebody else changed a field that the patch changes too, so the patch's author should look again. */
  contested: boolean;
}

/**
 * A merge patch that was worked out from `seen`, made fit for `stored`, so that it undoes nothing that came between.
 * In a list that both changed, the additions and removals of both count. Any other field that both changed stays as
 * it is stored.
 */
export function rebase(patch: Fields, seen: Fields, stored: Fields): Rebased {
  let contested = false;
  const fields = Object.entries(patch).flatMap(([field, ours]): [string, unknown][] => {
    const [before, theirs] = [seen[field] ?? null, stored[field] ?? null];
    if (isDeepStrictEqual(before, theirs) || isDeepStrictEqual(ours, theirs)) return [[field, ours]];
    if (isRecord(ours) && isRecord(theirs)) {
      const inner = rebase(ours, isRecord(before) ? before : {}, theirs);
      contested ||= inner.contested;
      return [[field, inner.patch]];
    }
    contested = true;
    const lists = [before ?? [], ours ?? [], theirs ?? []];
    const merged = lists.every(Array.isArray) && mergeLists(lists[0]!, lists[1]!, lists[2]!);
    return merged ? [[field, merged]] : [];
  });
  return { patch: Object.fromEntries(fields), contested };
}

/** A merge patch of the same fields as `patch`, with the values that they have in `stored`. */
export function asStored(patch: Fields, stored: unknown): Fields {
  return Object.fromEntries(
    Object.entries(patch).map(([field, sent]) => {
      const value = (isRecord(stored) ? stored[field] : undefined) ?? null;
      return [field, isRecord(sent) && isRecord(value) ? asStored(sent, value) : value];
    }),
  );
}

/** Items are known by their whole value. `undefined` if both sides may have edited one item, which would then be there twice. */
function mergeLists(before: unknown[], ours: unknown[], theirs: unknown[]): unknown[] | undefined {
  const [old, kept, there] = [before, ours, theirs].map((list) => new Set(list.map(canonicalJson)));
  const removed = old!.difference(kept!);
  const added = kept!.difference(old!).difference(there!);
  if (added.size > 0 && !removed.isSubsetOf(there!) && !there!.isSubsetOf(old!)) return undefined;
  return [
    ...theirs.filter((item) => !removed.has(canonicalJson(item))),
    ...ours.filter((item) => added.has(canonicalJson(item))),
  ];
}
