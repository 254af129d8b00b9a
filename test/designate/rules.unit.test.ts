// The decisions that are pure functions.
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nextUpdates } from '../../src/controllers/designate/drift.ts';
import { mirrorName } from '../../src/controllers/designate/names.ts';
import { overwrite, planPoll } from '../../src/controllers/designate/poll-plan.ts';
import { DEFAULT_ANNOTATION, DESIGNATE_ANNOTATION, plainName } from '../../src/controllers/designate/resources.ts';
import { winnerOf } from '../../src/controllers/designate/rivals.ts';
import { requireDesignate } from '../../src/controllers/designate/selection.ts';

const object = (name: string, metadata = {}, body = {}): any => ({
  metadata: { name, uid: name, generation: 1, ...metadata },
  ...body,
});
const marked = (name: string) => object(name, { annotations: { [DEFAULT_ANNOTATION]: 'true' } });
const ownedBy = (uid: string) => ({
  ownerReferences: [{ apiVersion: 'dns.openstack.org/v1', kind: 'Designate', name: uid, uid, controller: true }],
});

test('the name of a mirror is valid whatever the domain', async () => {
  expect(mirrorName('sample', 'A.b.com.')).toBe('a-b-com-cd711a5dda');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'grapheme', maxLength: 255, size: 'max' }), async (domain) => {
      expect(plainName.max(63).safeParse(mirrorName('sample', domain)).error).toBeUndefined();
    }),
    { seed: 1 },
  );
});

test('a Zone takes the Designate that it names, and otherwise the one default', () => {
  const select = (annotations: object, designates = [marked('a'), object('b')]) =>
    requireDesignate(object('zone', { annotations }), designates).metadata.name;
  expect(select({})).toBe('a');
  expect(select({ [DEFAULT_ANNOTATION]: 'true' })).toBe('a');
  expect(select({ [DEFAULT_ANNOTATION]: 'b' })).toBe('b');
  expect(select({ [DEFAULT_ANNOTATION]: 'a', [DESIGNATE_ANNOTATION]: 'b' })).toBe('b');
  expect(() => select({ [DESIGNATE_ANNOTATION]: 'c' })).toThrow('no Designate named "c"');
  expect(() => select({}, [marked('a'), marked('b')])).toThrow('Several Designates are marked default (a, b)');
});

test('the Zone that holds the zone wins, then the oldest', () => {
  const older = object('z', { creationTimestamp: '2024-01-01T00:00:00Z' });
  const newer = object('a', { creationTimestamp: '2025-01-01T00:00:00Z' }, { status: { zoneId: '1', scope: 'here' } });
  expect(winnerOf([older, newer], 'here')).toBe(newer);
  expect(winnerOf([newer, older], 'elsewhere')).toBe(older);
});

test('updates that are undone at once come ever more seldom, and one that lasts starts the count again', () => {
  const minute = 60_000;
  let [now, updates] = [0, nextUpdates(undefined, 1, 0)];
  const waits = Array.from({ length: 13 }, () => {
    updates = nextUpdates(updates, 1, (now += minute));
    if (!updates.retryAt) return 0;
    const waitMs = Date.parse(updates.retryAt) - now;
    expect(nextUpdates(updates, 1, now + waitMs - 1)).toEqual(updates);
    updates = nextUpdates(updates, 1, (now += waitMs));
    return waitMs / minute;
  });
  expect(waits).toEqual([0, 0, 5, 10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440]);
  expect(nextUpdates(updates, 1, now + 2 * minute)).toEqual({ generation: 1, count: 1, lastAt: expect.any(String) });
});

describe('a poll', () => {
  const designate = marked('main');
  const source = { id: '1', name: 'A.test.', type: 'PRIMARY', status: 'ACTIVE', serial: 7, ttl: 60, email: null };
  const spec = { domain: 'a.test', type: 'PRIMARY' };
  const plan = (listed, zones) => planPoll({ designate, designates: [designate], scope: 'here', listed, zones });
  const nothing = { write: [], superseded: [], unlisted: [], blocked: [], wake: [] };

  test('keeps the name of an upstream mirror, and then has nothing to do', () => {
    const mirror = object('a-test', ownedBy('main'), { spec: { ...spec, description: 'by hand' } });
    const [write] = plan([source], [mirror]).write;
    expect(write?.manifest.metadata.name).toBe('a-test');
    overwrite(mirror, write!);
    mirror.metadata.generation++;
    expect(mirror.spec).toEqual({ domain: 'A.test.', type: 'PRIMARY', ttl: 60 });
    expect(plan([source], [mirror])).toEqual(nothing);
  });

  test("leaves other Designates' mirrors alone, also when one has the name that it wants", () => {
    const foreign = object(mirrorName('main', source.name), ownedBy('other'), { spec });
    expect(plan([], [foreign])).toEqual(nothing);
    expect(plan([source], [foreign])).toEqual({ ...nothing, blocked: [source] });
  });

  test('makes no mirror of a zone that is being deleted, nor two under one name', () => {
    expect(plan([{ ...source, action: 'DELETE' }], [])).toEqual(nothing);
    expect(plan([source, { ...source, id: '2' }], [])).toMatchObject({ write: [{ source }], blocked: [{ id: '2' }] });
  });

  test('wakes a declared Zone that is behind, unless it was refused', () => {
    const status = (reason: string) => ({
      zoneId: '1',
      serial: 7,
      domain: 'A.test.',
      state: 'ACTIVE',
      conditions: [{ type: 'Ready', reason }],
    });
    const wakes = (reason: string, listed) =>
      plan(listed, [object('a', {}, { spec: { ...spec, ttl: 60 }, status: status(reason) })]).wake.length === 1;
    expect(wakes('Synced', [source])).toBe(false);
    expect(wakes('Synced', [{ ...source, email: 'not@the.spec' }])).toBe(false);
    expect(wakes('Synced', [{ ...source, ttl: 1 }])).toBe(true);
    expect(wakes('Synced', [{ ...source, status: 'ERROR' }])).toBe(true);
    expect(wakes('Synced', [])).toBe(true);
    expect(wakes('Unreachable', [source])).toBe(true);
    expect(wakes('Synced', [{ ...source, isForeign: true }])).toBe(true);
    expect(wakes('ExternalConflict', [{ ...source, ttl: 1 }])).toBe(false);
    expect(wakes('ExternalConflict', [source])).toBe(true);
    expect(wakes('Rejected', [{ ...source, ttl: 1 }])).toBe(false);
  });
});
