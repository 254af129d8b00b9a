import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergePatch } from '../../src/model/resource/merge-patch.ts';
import { isRecord } from '../../src/model/resource/object.ts';

/** RFC 7386, section 2. */
function applied(target, patch) {
  if (!isRecord(patch)) return patch;
  const result = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, applied(result.get(key), value));
  }
  return Object.fromEntries(result);
}

const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { depthSize: 'small' },
    fc.nat(2),
    fc.constantFrom('', 'a', false),
    fc.array(tie('value'), { maxLength: 2 }),
    tie('object'),
  ),
  object: fc.dictionary(fc.constantFrom('a', 'b', '__proto__', 'constructor'), tie('value'), { noNullPrototype: true }),
}));

test('a merge patch turns one object into the other, and is absent between equals', async () => {
  const property = fc.property(object, object, (from, to) => {
    expect(isDeepStrictEqual(applied(from, mergePatch(from, to) ?? {}), to)).toBe(true);
    expect(mergePatch(to, structuredClone(to))).toBeUndefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
