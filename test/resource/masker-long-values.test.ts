import { expect, test } from 'vitest';
import { Masker } from '../../src/resource/masker.ts';

test('a value that was too long for one text is still hidden in a later one', () => {
  const masker = new Masker();
  masker.addSecret({ data: { key: btoa('a rather long password\n') } });
  expect(masker.text('short')).toBe('short');
  expect(masker.text('a rather long password')).toBe('***');
  expect(masker.text('got a%20rather%20long%20password%0A')).toBe('got ***');
});
