import { randomUUID } from 'node:crypto';
import {
  defineController,
  defineResource,
  ignoreStatus,
  immutable,
  listMap,
  listSet,
  schemas,
  withRules,
} from 'evenkeel';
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

test.for([
  [/^[-a-z0-9.]+\/\d{1,3}$/, String.raw`^[-a-z0-9.]+\/\d{1,3}$`],
  [/^\u00C0\u2028$/, String.raw`^À\x{2028}$`],
  [/^\p{Script=Greek}\P{Lu}$/u, String.raw`^\p{Greek}\P{Lu}$`],
  [/^[^]$/, '^(?s:.)$'],
  [/^a{1,2000}(b{40}){40}$/, '^a+(b+){40}$'],
  [/^(?!-)(?<word>[a-z-]+)$/i, '(?i)^(?:)([a-z-]+)$'],
  [/^..$/, String.raw`^..$|[\x{10000}-\x{10FFFF}]`],
  [/^(a)\1$/, undefined],
  [/^a$/m, undefined],
] as const)('the pattern %s is written for Go as %s', ([regex, pattern]) => {
  expect(schemaOf(z.string().regex(regex)).pattern).toBe(pattern);
});

test('every pattern of a string is kept, up to a step that changes it', () => {
  expect(schemaOf(z.string().startsWith('a').endsWith('z').toLowerCase().regex(/b/).max(3))).toEqual({
    type: 'string',
    pattern: '^a',
    allOf: [{ pattern: 'z$' }],
  });
});

test('a default is in the CRD only if it is valid input there', () => {
  expect(schemaOf(schemas.Quantity.default('1Gi')).default).toBe('1Gi');
  expect(schemaOf(z.string().min(1).default(''))).not.toHaveProperty('default');
  expect(schemaOf(z.stringbool().default(true))).not.toHaveProperty('default');
});

test.for([
  ['an optional key', listMap(z.array(z.object({ a: z.string().optional() })), 'a'), /field cannot.*key "a"/],
  ['a set of nulls', listSet(z.array(z.string().nullable())), /field cannot.*null/],
  ['a rule with no type', withRules(z.unknown(), { rule: 'true' }), /field cannot.*any type/],
  ['a message of two lines', withRules(z.int(), { rule: 'true', message: 'a\nb' }), /field cannot.*one line/],
  ['an old value with no key', z.array(immutable(z.int())).max(9), /field\[] cannot.*listMap/],
  ['a costly comparison', z.record(z.string(), immutable(z.string())), /field\.\* cannot.*\.max\(\)/],
  ['a rule that would be lost', z.object({ a: immutable(z.int()) }).catch({ a: 1 }), /field cannot.*not apply/],
  ['a misspelt extension', z.array(z.int()).meta({ 'x-kubernetes-list': 'set' }), /field cannot.*x-kubernetes-list/],
] as const)('%s is refused with its path', ([, field, message]) => {
  expect(() => schemaOf(field)).toThrow(message);
});

const scale = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' };
test.for([
  [{ scale: { ...scale, statusReplicasPath: '.status.siz' } }, 'scale.statusReplicasPath is ".status.siz"'],
  [{ scale: { ...scale, specReplicasPath: '.status.size' } }, 'no field of type integer in .spec.'],
  [{ scale: { ...scale, labelSelectorPath: '.status.size' } }, 'no field of type string'],
  [{ scale, spec: z.object({ size: z.int().optional() }) }, 'Make "size" required'],
  [{ selectableFields: ['.spec.nothing'] }, 'selectableFields is ".spec.nothing"'],
  [{ selectableFields: ['.spec.size', '.spec.size'] }, 'each once'],
] as const)('an option that names a wrong field is refused: %#', ([options, message]) => {
  const size = z.object({ size: z.int() });
  expect(() => crdOf(thing({ spec: size, status: size, ...options }))).toThrow(message);
});
