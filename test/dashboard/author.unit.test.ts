import { expect, test } from 'vitest';
import { authorOf, marksOf } from '../../src/engine/gateway/author.ts';

const entry = (manager: string, second: number | undefined, fields: string[], subresource?: string) => ({
  manager,
  operation: 'Update' as const,
  subresource,
  time: second === undefined ? undefined : `2026-01-01T00:00:0${second}Z`,
  fieldsV1: { 'f:spec': Object.fromEntries(fields.map((field) => [`f:${field}`, {}])) },
});
const ours = entry('ours', 1, ['replicas', 'image']);
const scaled = [entry('kubectl', undefined, ['replicas'], 'scale'), entry('ours', 1, ['image'])];

test.for([
  ['a creation', [], [ours], 'ours'],
  ['a new value', [ours], [entry('ours', 2, ['replicas', 'image'])], 'ours'],
  ['a new field in the same second', [ours], [entry('ours', 1, ['replicas', 'image', 'paused'])], 'ours'],
  ['a change of status', [ours], [ours, entry('kubelet', 1, ['phase'], 'status')], 'kubelet'],
  ['a first scale', [ours], scaled, 'kubectl'],
  ['a second scale', scaled, scaled, undefined],
  ['a removed field', [ours], [entry('ours', 1, ['image'])], undefined],
  ['two entries at once', [], scaled, undefined],
] as [string, any[], any[], string | undefined][])('the author of %s', ([, before, after, author]) => {
  expect(authorOf(after, marksOf(before), marksOf(after))).toBe(author);
});
