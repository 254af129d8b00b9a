import { PassThrough } from 'node:stream';
import { defineKind, parseJson, parseYaml, toJson, toYaml } from 'evenkeel';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { patchTo } from '../../src/engine/admission/draft.ts';
import { lazyCopyOf } from '../../src/model/resource/lazy-copy.ts';
import { fitted } from '../../src/model/resource/validate.ts';
import { createLogger } from '../../src/engine/logger.ts';

const LARGE = 2n ** 63n - 1n;

test('every 64-bit integer keeps its digits in JSON and in YAML', async () => {
  await fc.assert(
    fc.asyncProperty(fc.bigInt(-LARGE - 1n, LARGE), async (integer) => {
      const text = `{"list":[${integer}],"text":"${integer}"}`;
      const value = parseJson(text);
      expect(toJson(value)).toBe(text);
      expect(await parseYaml(text)).toEqual([value]);
      expect(await parseYaml(await toYaml([value]))).toEqual([value]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('only an integer that needs to be is a bigint', async () => {
  const text = '[9007199254740991,9007199254740992,1e18,0.12345678901234567,100000000000000000000]';
  const expected = [2 ** 53 - 1, 2n ** 53n, 1e18, 0.123_456_789_012_345_66, 1e20];
  expect(parseJson(text)).toEqual(expected);
  expect(await parseYaml(text)).toEqual([expected]);
  expect(await parseYaml('[0x7fffffffffffffff, -9_007_199_254_740_993, 089]')).toEqual([
    [LARGE, -(2n ** 53n) - 1n, 89],
  ]);
});

test.for(['json', 'pretty'] as const)('a %s log shows every digit', async (format) => {
  const destination = new PassThrough();
  (await createLogger({ format, destination })).info({ spec: { size: LARGE } }, 'seen');
  expect(
    String(
      await destination[Symbol.asyncIterator]()
        .next()
        .then(({ value }) => value),
    ),
  ).toContain(`${LARGE}`);
});

const fit = (field: z.ZodType, value: unknown) => {
  const kind = defineKind({ apiVersion: 'a.b/v1', kind: 'A', schema: z.object({ list: z.array(field) }) });
  const { object, error } = fitted(kind, { list: [value] } as any);
  return error ? 'refused' : (object as any).list[0];
};

test.for([
  ['z.int64() gives a bigint for a small integer', z.int64(), 5, 5n],
  ['z.int64() gives a bigint for a large one', z.int64(), LARGE, LARGE],
  ['z.int64() refuses a fraction', z.int64(), 1.5, 'refused'],
  ['z.number() rounds nothing', z.number(), LARGE, LARGE],
  ['z.number() gives a number where that is exact', z.number(), 10n ** 18n, 1e18],
  ['z.number() checks its bounds', z.number().max(10), LARGE, 'refused'],
  ['a union rounds nothing', z.union([z.string(), z.number()]), LARGE, LARGE],
  ['z.int() refuses what it cannot hold', z.int(), LARGE, 'refused'],
] as const)('%s', ([, field, value, expected]) => {
  expect(fit(field, value)).toBe(expected);
});

test('a mutating hook can copy a value that holds one', () => {
  const original: any = { metadata: { name: 'a' }, spec: { disk: { size: LARGE } }, old: 1 };
  const draft: any = lazyCopyOf(original);
  draft.spec.spare = draft.spec.disk;
  delete draft.old;
  expect(patchTo(draft, original)).toEqual([
    { op: 'add', path: '/spec', value: { disk: { size: LARGE }, spare: { size: LARGE } } },
    { op: 'remove', path: '/old' },
  ]);
});
