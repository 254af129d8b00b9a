// What the storage version cannot express is kept in an annotation, which only fits the functions and schemas that wrote it.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, type KubeObject } from '../../model/resource/object.ts';
import { type Body, bodyOf, converted, REMAINDER_PREFIX } from '../../model/resource/versions/convert.ts';
import type { Path } from '../../model/resource/versions/pruning.ts';
import { parseRemainder, partsOf, type Remainder } from '../../model/resource/versions/remainder.ts';
import type { Versioned } from '../../model/resource/versions/versions.ts';

export function keptFor(version: string, { metadata }: KubeObject): Remainder | undefined {
  return parseRemainder(metadata.annotations?.[REMAINDER_PREFIX + version]);
}

/** The kept values that the installed release `shows` of a stored object, and that `resource` would not put back. */
export function keptValuesLost(
  resource: Versioned,
  stored: KubeObject,
  kept: Remainder,
  shown: KubeObject<Body>,
): Path[] {
  const [before, after] = [bodyOf(shown), bodyOf(converted(resource, stored, shown.apiVersion))];
  const places = partsOf(kept).map(({ path }) => path);
  const overlap = (one: Path, other: Path): boolean => one.every((step, index) => step === (other[index] ?? step));
  return missingFrom(after, before, []).filter((path) => places.some((place) => overlap(place, path)));
}

function missingFrom(after: unknown, before: unknown, path: Path): Path[] {
  if (Array.isArray(before) && Array.isArray(after))
    return before.flatMap((item, index) => missingFrom(after[index], item, [...path, index]));
  if (isRecord(before) && isRecord(after))
    return Object.entries(before).flatMap(([name, field]) => missingFrom(after[name], field, [...path, name]));
  return isDeepStrictEqual(before, after) ? [] : [path];
}
