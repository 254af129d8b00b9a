import { expect, test } from 'vitest';
import type { ManagedFieldsEntry } from '../../src/model/resource/object.ts';
import { takeOverFields } from '../../src/engine/worker/take-over.ts';

const spec = { 'f:spec': { 'f:size': {} } };
const finalizers = { 'f:metadata': { 'f:finalizers': {} } };
const shared: ManagedFieldsEntry = { manager: 'manager', operation: 'Update', fieldsV1: { ...spec, ...finalizers } };
const takeOver = (entries: ManagedFieldsEntry[]) =>
  takeOverFields(entries, [{ manager: 'manager', within: 'spec' }], 'ours', 'v1');

test('a manager whose name others share gives up one field, and keeps the rest', () => {
  expect(takeOver([shared])?.map(({ manager, fieldsV1 }) => [manager, fieldsV1])).toEqual([
    ['manager', finalizers],
    ['ours', spec],
  ]);
});

test('what it writes after our first apply stays its own', () => {
  expect(takeOver([shared, { manager: 'ours', operation: 'Apply', fieldsV1: {} }])).toBeUndefined();
});
