import { expect, test } from 'vitest';
import { formatRotation, rotationsOf } from '../../src/controllers/cdi/desired/chains.ts';

test.each([
  ['87600h', '43800h0m0s'],
  ['48h', '24h0m0s'],
  // The limit of 80% of the validity is what renews this one.
  ['15s', '24h0m0s'],
])('a CA of %s with no renewBefore is renewed after %s', (duration, refresh) => {
  const { ca } = rotationsOf({ certConfig: { ca: { duration } } } as any);
  expect(JSON.parse(formatRotation(ca))).toMatchObject({ refresh });
});
