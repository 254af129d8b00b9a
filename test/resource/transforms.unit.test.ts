import { defineKind } from 'evenkeel';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { inStoredForm } from '../../src/model/resource/stored-form.ts';
import { validated } from '../../src/model/resource/validate.ts';

const kindWith = (spec) => defineKind({ apiVersion: 'example.com/v1', kind: 'Thing', schema: z.object({ spec }) });
const shown = (schema, spec) => (validated(kindWith(schema), { metadata: { name: 'a' }, spec } as any) as any).spec;

const rule = z.object({ rank: z.int(), open: z.boolean().optional() });
const byRank = (rules) => rules.toSorted((one, other) => one.rank - other.rank);
const rules = [{ rank: 2, open: true }, { rank: 1 }];
const withoutLoader = (env) => Object.fromEntries(Object.entries(env).filter(([name]) => name !== 'LD_PRELOAD'));

test.for<[string, z.ZodType, unknown]>([
  ['a sorted list', z.array(rule).transform(byRank).optional(), rules],
  ['a list that is sorted beforehand', z.preprocess(byRank, z.array(rule)), rules],
  ['a list that is overwritten', z.array(rule).overwrite(byRank), rules],
  ['a sorted list in a union', z.union([z.string(), z.array(rule).transform(byRank)]), rules],
  ['a caught error', z.object({ max: z.int().optional() }).catch({}), { max: 'lots' }],
  ['a filtered record', z.record(z.string(), z.string()).transform(withoutLoader), { A: '1', LD_PRELOAD: 'x' }],
  ['a record with renamed keys', z.record(z.string().toUpperCase(), z.string()), { a: '1' }],
  ['a dropped field', rule.transform(({ rank }) => ({ rank })), rules[0]],
])('the handler gets what zod makes of %s', ([, schema, value]) => {
  expect(shown(schema, value)).toEqual(schema.parse(value));
});

test('fields that the schema does not name are kept', () => {
  const lists = z.record(z.string(), z.array(rule.catch({ rank: 0 })).default([]));
  const spec = { lists: { a: [{ rank: 1, newer: 1 }] }, newer: 2 };
  expect(shown(z.object({ lists }), spec)).toEqual(spec);
  const counted = z.object({ lists }).transform((given) => ({ ...given, count: 1 }));
  expect(shown(counted, spec)).toMatchObject({ newer: 2, count: 1 });
});

const body = z.object({ rules: z.array(rule) });

test.for<[string, z.ZodType]>([
  ['a preprocess', z.preprocess((given) => given ?? {}, body)],
  ['a pipe', body.pipe(body)],
  ['a transform of the whole', body.transform((given) => ({ ...given }))],
  ['a transform of a list', z.object({ rules: body.shape.rules.nullish().transform((given) => given ?? []) })],
])('unknown fields are kept through %s', ([, schema]) => {
  const spec = { rules: [{ rank: 1, newer: 1 }], newer: 2 };
  expect(shown(schema, spec)).toEqual(spec);
});

test('unknown fields move with their items', () => {
  const stored = [2, 1].map((rank) => ({ rank, newer: rank }));
  expect(shown(z.array(rule).transform(byRank), stored)).toEqual(stored.toReversed());
});

test('an edit of a sorted list removes the member that was meant', () => {
  const members = z.array(z.string()).transform((names) => names.toSorted());
  const { schema } = kindWith(z.object({ members }));
  const [stored, sorted] = [{ spec: { members: ['zoe', 'ann'] } }, { spec: { members: ['ann', 'zoe'] } }];
  const patch = { spec: { members: ['ann'] } };
  expect(inStoredForm(patch, sorted, stored, schema)).toEqual(patch);
});
