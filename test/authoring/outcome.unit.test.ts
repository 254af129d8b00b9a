import { done, waiting } from 'evenkeel';
import { expect, test } from 'vitest';

const inAnHour = () => new Date(Date.now() + 3_600_000);

test('requeueAt is the delay until then, and none if it has passed', () => {
  expect(done({ requeueAt: inAnHour() }).requeueAfterMs! / 3_600_000).toBeCloseTo(1, 1);
  expect(waiting({ reason: 'Late', requeueAt: new Date(0) }).requeueAfterMs).toBe(0);
  expect(done().requeueAfterMs).toBeUndefined();
});

test('the earlier of requeueAt and requeueAfter counts', () => {
  expect(done({ requeueAt: inAnHour(), requeueAfter: '5s' }).requeueAfterMs).toBe(5000);
  expect(done({ requeueAt: new Date(0), requeueAfter: '5s' }).requeueAfterMs).toBe(0);
});

test('an invalid date is refused', () => {
  expect(() => done({ requeueAt: new Date('soon') })).toThrow('requeueAt must be a valid Date');
});
