import { defineResource, immutable, listMap, withOlderVersions } from 'evenkeel';
import { assertRoundTrips } from 'evenkeel/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { converted, obstaclesTo } from '../../src/model/resource/versions/convert.ts';
import { changedImmutables } from '../../src/model/resource/versions/immutables.ts';
import { generatedBodies } from '../../src/testing/generated-bodies.ts';
import { releases } from './fixtures.ts';

const { V1, V2, both } = releases('example.com');
const Box: any = both();
const box = (version: string, spec: object, metadata = {}): any => ({
  apiVersion: `example.com/${version}`,
  kind: 'Box',
  metadata: { name: 'a', namespace: 'n', ...metadata },
  spec,
});
const to = (version: string, object): any => converted(Box, object, `example.com/${version}`);
const address = { host: 'h', port: 80 };

test('every generated object comes back whole from the other version', async () => {
  const samples = [{ spec: { address: 'h:0080' } }];
  const olds = (await generatedBodies(V1, [], 100, 1)).map((body: any) => ({
    ...body,
    spec: { ...body.spec, ...samples[0]!.spec },
  }));
  const news = (await generatedBodies(V2, [], 100, 1)).filter(({ spec }: any) => spec.address.port >= 0);
  expect(Math.min(olds.length, news.length)).toBeGreaterThan(30);
  for (const [bodies, own, other] of [
    [olds, 'v1', 'v2'],
    [news, 'v2', 'v1'],
  ] as const) {
    for (const body of bodies) {
      const object = { ...box(own, {}), ...body };
      expect(to(own, to(other, object))).toEqual(object);
    }
  }
});

test('an edit in the other version wins, and the rest is kept', () => {
  const edited = to('v2', box('v1', { address: 'h:0080', legacy: 'kept' }));
  edited.spec.address.port = 81;
  expect(to('v1', edited).spec).toEqual({ address: 'h:81', legacy: 'kept' });
});

test('what was kept for an item follows it when the list is reordered, cut or edited', () => {
  const ports = ['a', 'b', 'c'].map((name, port) => ({ name, port, protocol: name.toUpperCase() }));
  const old = to('v1', box('v2', { address, ports }));
  old.spec.ports = [{ name: 'c', port: 9 }, { name: 'new', port: 1 }, old.spec.ports[0]];
  expect(to('v2', old).spec.ports).toEqual([{ name: 'c', port: 9, protocol: 'C' }, { name: 'new', port: 1 }, ports[0]]);
});

/** A resource with these two specs, and a trip from v2 through v1, where `edit` stands for the API server or a client. */
function pairOf(older, current, functions = {}) {
  const [resource, newer] = [older, current].map((shape, index) =>
    defineResource({ apiVersion: `example.com/v${index + 1}`, kind: 'Box', spec: z.object(shape) }),
  );
  const same = { toCurrent: (spec) => spec, fromCurrent: (spec) => spec };
  const versioned: any = withOlderVersions(newer!, { older: [{ resource: resource!, ...same, ...functions }] });
  return (spec, edit = (_spec): unknown => undefined) => {
    const old: any = structuredClone(converted(versioned, box('v2', spec), 'example.com/v1', true));
    edit(old.spec);
    return converted(versioned, old, 'example.com/v2', true).spec;
  };
}

test('an item of a keyed list keeps its own values, and gets no other one’s', () => {
  const item = z.object({ port: z.int(), to: z.string() });
  const keyed = (each) => ({ routes: listMap(z.array(each) as any, 'port' as never) });
  const trip = pairOf(keyed(item), keyed(item.extend({ tls: z.string().optional() })));
  const [secure, plain] = [
    { port: 443, to: 'a', tls: 'cert' },
    { port: 80, to: 'c' },
  ];
  const edited = trip({ routes: [secure] }, (spec) => (spec.routes = [plain, { port: 443, to: 'b' }]));
  expect(edited).toEqual({ routes: [plain, { ...secure, to: 'b' }] });
  expect(trip({ routes: [secure] }, (spec) => (spec.routes = [plain]))).toEqual({ routes: [plain] });
});

test('items with one name keep their own values', () => {
  const mount = z.object({ name: z.string(), path: z.string() });
  const trip = pairOf({ mounts: z.array(mount) }, { mounts: z.array(mount.extend({ readOnly: z.boolean() })) });
  const at = (...paths) => ({ mounts: paths.map((path, index) => ({ name: 'data', path, readOnly: index === 0 })) });
  expect(trip(at('/a', '/b'), ({ mounts }) => (mounts[0].path = '/c'))).toEqual(at('/c', '/b'));
  expect(trip(at('/a', '/b'), ({ mounts }) => ([mounts[0].path, mounts[1].path] = ['/c', '/d']))).toEqual(
    at('/c', '/d'),
  );
});

test.for([true, false])('a default of the other version is no edit (filled in: %s)', (isFilled) => {
  const fill = (defaults) => (spec) => isFilled && Object.assign(spec, { ...defaults, ...spec });
  const optional = pairOf({ replicas: z.int().default(1) }, { replicas: z.int().optional() });
  expect(optional({}, fill({ replicas: 1 }))).toEqual({});
  expect(optional({}, (spec) => (spec.replicas = 2))).toEqual({ replicas: 2 });

  const backends = z.array(z.object({ host: z.string(), port: z.int().optional() }));
  const first = pairOf(
    { host: z.string(), port: z.int().default(80) },
    { backends },
    { toCurrent: (spec) => ({ backends: [spec] }), fromCurrent: (spec) => spec.backends[0] },
  );
  const spec = { backends: [{ host: 'a' }, { host: 'b' }] };
  expect(first(spec, fill({ port: 80 }))).toEqual(spec);
});

// Server-side apply learns from such a trip which fields to remove.
test('a field that is absent is not given its default', () => {
  const size = z.int().default(1);
  const trip = pairOf({ size }, { size, zone: z.string().optional(), tls: z.boolean().default(false) });
  expect(trip({ zone: 'east' })).toEqual({ zone: 'east' });
  expect(to('v1', box('v2', { address })).metadata.annotations).toBeUndefined();
});

test('what is immutable is compared as the API server would', () => {
  const disks = listMap(z.array(z.object({ name: z.string(), class: immutable(z.string().max(9)) })).max(9), 'name');
  const spec = z.object({
    size: immutable(z.int().default(1), { message: 'is fixed' }),
    place: z
      .object({ zone: immutable(z.string()), id: immutable(z.string().optional(), { onceSet: true }) })
      .optional(),
    disks: disks.optional(),
  });
  const resource = defineResource({ apiVersion: 'example.com/v2', kind: 'Box', spec });
  const changed = (old, now) =>
    changedImmutables(resource, { spec: old }, { spec: now }).map(({ field, message }) => `${field} ${message}`);
  const [east, fast] = [{ zone: 'east' }, { name: 'a', class: 'fast' }];

  expect(changed({ place: east, disks: [fast] }, { size: 1, place: { ...east, id: 'x' }, disks: [] })).toEqual([]);
  expect(changed({ place: { ...east, id: 'x' } }, { size: 2 })).toEqual([
    'spec.size is fixed',
    'spec.place.zone is immutable',
    'spec.place.id is immutable',
  ]);
  const other = { name: 'b', class: 'slow' };
  expect(changed({ disks: [fast] }, { disks: [other, { ...fast, class: 'slow' }] })).toEqual([
    'spec.disks[1].class is immutable',
  ]);
});

test.for([
  '{',
  '7',
  '{"fields":[["spec",{"fields":[["size",{"value":"big"}],["stray",{"value":1}]]}]]}',
  '{"fields":[["spec",{"fields":[["note",{"value":"forged"}]]}]]}',
])('the annotation %s changes nothing that the stored version can say', (text) => {
  const annotations = { 'conversion.evenkeel.dev/v2': text };
  expect(to('v2', box('v1', { address: 'h:80' }, { annotations }))).toEqual(box('v2', { address }));
});

test('a failure names its object, and only an apply may send a part of one', () => {
  expect(() => to('v2', box('v1', { address: 'bad' }))).toThrow(
    'Box.example.com/n/a cannot be converted from example.com/v1 to example.com/v2: the address is not HOST:PORT',
  );
  expect(() => to('v2', box('v1', { size: 2 }))).toThrow('cannot be converted');
  expect(converted(Box, box('v1', { size: 2 }), V2.apiVersion, true).spec).toEqual({ size: 2 });
  expect(obstaclesTo(Box, box('v2', { address, zone: 'z'.repeat(300_000) }))).toMatchObject([
    { message: expect.stringContaining('too large') },
  ]);
});

test('a mistake in the list of versions is refused', () => {
  const older = { resource: V1, toCurrent: (spec) => spec, fromCurrent: (spec) => spec };
  expect(() => both({ storage: 'v3' })).toThrow('"storage" must be one of v2, v1');
  expect(() => both({ served: false })).toThrow('so it must be served');
  expect(() => withOlderVersions(V1, { older: [older] })).toThrow('v1 is defined twice');
  expect(() => withOlderVersions(releases('other.com').V2, { older: [older] })).toThrow('all versions need one id');
});

test('the kit finds a conversion that mixes up, loses or cannot take a value', async () => {
  const define = (version: string, shape) =>
    defineResource({ apiVersion: `example.com/${version}`, kind: 'Pair', spec: z.object(shape) });
  const code = z.string().refine((text) => text === 'right');
  const [One, Two] = [
    define('v1', { a: z.int(), b: z.int(), code }),
    define('v2', { x: z.int(), y: z.int(), z: z.string().optional(), code }),
  ];
  const pair = (fromCurrent) =>
    withOlderVersions(Two, {
      older: [{ resource: One, toCurrent: ({ a, b, code: given }) => ({ x: a, y: b, code: given }), fromCurrent }],
    });
  const good = pair(({ x, y }) => ({ a: x, b: y, code: 'right' }));
  const samples = ['v1', 'v2'].map((version) => ({
    apiVersion: `example.com/${version}`,
    spec: version === 'v1' ? { a: 1, b: 1, code: 'right' } : { x: 1, y: 1, code: 'right' },
  }));

  await assertRoundTrips(good, { samples, inexact: ['spec.z'] });
  await expect(assertRoundTrips(good)).rejects.toThrow('Give one that does in "samples"');
  await expect(assertRoundTrips(good, { samples })).rejects.toThrow(/spec\.z was ".*" and came back absent/);
  await expect(
    assertRoundTrips(
      pair(({ x, y }) => ({ a: y, b: x, code: 'right' })),
      { samples },
    ),
  ).rejects.toThrow('spec.a was');
  await expect(assertRoundTrips(Box)).rejects.toThrow('a function threw: the address is not HOST:PORT');
});
