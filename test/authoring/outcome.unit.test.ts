import { done, waiting } from 'evenkeel';
import { expect, test } from 'vitest';
import { requeueDelayOf } from '../../src/model/controller/outcome.ts';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const inAnHour = new Date(NOW + 3_600_000);

test('requeueAt is the delay until then, and none if it has passed', () => {
  expect(requeueDelayOf(done({ requeueAt: inAnHour }), NOW)).toBe(3_600_000);
  expect(requeueDelayOf(waiting({ reason: 'Late', requeueAt: new Date(0) }), NOW)).toBe(0);
  expect(requeueDelayOf(done(), NOW)).toBeUndefined();
});

test('the earlier of requeueAt and requeueAfter counts', () => {
  expect(requeueDelayOf(done({ requeueAt: inAnHour, requeueAfter: '5s' }), NOW)).toBe(5000);
  expect(requeueDelayOf(done({ requeueAt: new Date(0), requeueAfter: '5s' }), NOW)).toBe(0);
});

test('an invalid date is refused', () => {
  expect(() => done({ requeueAt: new Date('soon') })).toThrow('requeueAt must be a valid Date');
});
