import { randomUUID } from 'node:crypto';
import { defineController, defineResource, ignoreStatus } from 'evenkeel';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { crdOf } from '../../src/model/resource/crd.ts';

const thing = (options = {}) =>
  defineResource({ apiVersion: 'example.com/v1', kind: 'Thing', spec: z.object({}), ...options });
const schemaOf = (field: z.ZodType) =>
  (crdOf(thing({ spec: z.object({ field }) })) as any).spec.versions[0].schema.openAPIV3Schema.properties.spec
    .properties.field;
const controllerOf = (resource, options = {}) => defineController({ resource, reconcile() {}, ...options });

test.for([
  ['a UUID', z.string().default(() => randomUUID())],
  ['a prefault', z.object({ id: z.string() }).prefault(() => ({ id: randomUUID() }))],
  ['a catch', z.string().catch(() => randomUUID())],
  ['the time', z.number().default(() => Math.floor(Date.now() / 1000))],
  ['the date', z.string().default(() => new Date().toISOString().slice(0, 10))],
  ['the toss of a coin', z.boolean().default(() => Math.random() < 0.001)],
] as const)('a default that varies is refused: %s', ([, field]) => {
  expect(() => schemaOf(field)).toThrow(/spec\.field cannot be expressed.*default/);
});

test('a function that always gives the same default is accepted', () => {
  expect(schemaOf(z.array(z.string()).default(() => ['a'])).default).toEqual(['a']);
  expect(schemaOf(z.string().default(() => new Date(0).toISOString())).default).toBe('1970-01-01T00:00:00.000Z');
});

test('z.int64() keeps its default and bounds exactly', () => {
  expect(schemaOf(z.int64().gt(0n).max(10n).default(5n))).toEqual({
    type: 'integer',
    format: 'int64',
    minimum: 1,
    maximum: 10,
    default: 5,
  });
  expect(schemaOf(z.int64().default(2n ** 63n - 1n)).default).toBe(2n ** 63n - 1n);
});

test.for([
  ['two versions', thing({ apiVersion: 'example.com/v2' }), /example.com\/v1.*example.com\/v2/],
  ['two schemas', thing({ spec: z.object({ size: z.int() }) }), /things.example.com/],
  ['two kinds with one plural', thing({ kind: 'Other', plural: 'things' }), /Thing.*Other/],
] as const)('%s cannot share a CRD', ([, other, message]) => {
  expect(() => crdsOf([controllerOf(thing()), controllerOf(other, { name: 'other' })])).toThrow(message);
});

test('a version that is only read must be in the CRD too', () => {
  const reader = controllerOf(thing({ kind: 'Reader' }), { reads: [thing({ apiVersion: 'example.com/v2' })] });
  expect(() => crdsOf([controllerOf(thing()), reader])).toThrow('example.com/v2');
});

test('equal definitions give one CRD', () => {
  const owner = controllerOf(thing({ kind: 'Owner' }), { owns: [ignoreStatus(thing())] });
  expect(crdsOf([controllerOf(thing()), owner]).map(({ metadata }) => metadata.name)).toEqual([
    'things.example.com',
    'owners.example.com',
  ]);
});
