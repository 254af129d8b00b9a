import { formatGoDuration, parseGoDuration } from 'evenkeel';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

test.each([
  ['0', 0, '0s'],
  ['-0s', 0, '0s'],
  ['43800h', 157_680_000_000, '43800h0m0s'],
  ['1.5h', 5_400_000, '1h30m0s'],
  ['+90s', 90_000, '1m30s'],
  ['10.s', 10_000, '10s'],
  ['-.25s', -250, '-250ms'],
  ['30m1h', 5_400_000, '1h30m0s'],
  ['1500us', 1.5, '1.5ms'],
  ['2μs', 0.002, '2µs'],
  ['1m5ns', 60_000.000_005, '1m0.000000005s'],
  ['5ns', 0.000_005, '5ns'],
])('%s is %d ms and prints as %s', (text, milliseconds, printed) => {
  expect(parseGoDuration(text)).toBe(milliseconds);
  expect(formatGoDuration(milliseconds)).toBe(printed);
});

test.each(['', '-', '5', '1d', '1h 30m', ' 1h', '1h30', '.s', '1e3s', '1H', '--1s', '2562048h'])(
  'refuses "%s"',
  (text) => expect(parseGoDuration(text)).toBeUndefined(),
);

test('reads back what it prints', async () => {
  await fc.assert(
    fc.property(fc.integer({ min: -5e11, max: 5e11 }), (ms) => {
      expect(parseGoDuration(formatGoDuration(ms))).toBeCloseTo(ms, 3);
    }),
    { seed: 1 },
  );
});
