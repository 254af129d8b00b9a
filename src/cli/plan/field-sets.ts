import { isDeepStrictEqual } from 'node:util';
import { parseJson } from '../../model/resource/json.ts';
import { type FieldSet, isRecord } from '../../model/resource/object.ts';

/**
 * `value` less the fields that are in `given` and in none of `kept`, as an apply removes what its manager has stopped
 * setting. The sets are in the notation of `metadata.managedFields`.
 */
export function withoutFields(value: unknown, given: FieldSet, kept: readonly FieldSet[]): unknown {
  const prune = (child: unknown, step: string | undefined): unknown[] => {
    if (step === undefined || !Object.hasOwn(given, step)) return [child];
    const holders = kept.flatMap((set) => set[step] ?? []);
    const below = given[step]!;
    const ownsWhole = '.' in below || Object.keys(below).length === 0;
    return holders.length === 0 && ownsWhole ? [] : [withoutFields(child, below, holders)];
  };
  if (Array.isArray(value)) {
    const steps = Object.keys(given);
    return value.flatMap((item, index) =>
      prune(
        item,
        steps.find((step) => names(step, item, index)),
      ),
    );
  }
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([field, child]) => prune(child, `f:${field}`).map((left) => [field, left])),
  );
}

/** An item of a list is named by its key fields, its value or its position. */
function names(step: string, item: unknown, index: number): boolean {
  const named = (): unknown => parseJson(step.slice('k:'.length));
  if (step.startsWith('k:'))
    return isRecord(item) && Object.entries(named() as object).every(([key, part]) => item[key] === part);
  return step.startsWith('v:') ? isDeepStrictEqual(named(), item) : step === `i:${index}`;
}
