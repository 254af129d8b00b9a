import { expect, test } from 'vitest';
import { diagnosisOf } from '../../src/engine/http/api/explain.ts';

const now = 1_000_000;
const diagnosis = (row: any, status: object, more = {}) =>
  diagnosisOf(row, { now, status: { now, waiting: 40, members: [], ...status }, ...more } as any);

test('an object does not wait for its turn when only replaced workers are alive', () => {
  const due = { state: 'waiting', nextRunAt: now };
  const members = [{ role: 'worker', version: 'old' }];
  const releases = { current: { version: 'new' } };
  expect(diagnosis(due, { members, releases })).toBe(
    'It is due, and no worker of the current version is alive to run it.',
  );
  expect(diagnosis({ state: 'running', running: true }, { members, releases })).toBe('It is running.');
  expect(diagnosis(due, { releases })).toBe('It is due, and no worker is alive to run it.');
  expect(diagnosis(due, { members })).toContain('waiting for its turn');
});

test('resuming is said to let a deletion go ahead only if a finalizer of ours holds it', () => {
  const effectOf = (live: object) =>
    diagnosis({ state: 'paused', deletingSince: 1 }, {}, { ownFinalizers: ['ours'], ...live }).split(
      'It is paused. ',
    )[1];
  expect(effectOf({ exists: true, heldBy: ['theirs', 'ours'] })).toBe('Resuming it lets the deletion go ahead.');
  for (const heldBy of [['theirs'], undefined])
    expect(effectOf({ exists: true, heldBy })).toBe('No controller of this gateway holds the deletion.');
  expect(effectOf({})).toBe('Its finalizers cannot be read, so it is not known whether that holds the deletion.');
});
