import { expect, test } from 'vitest';
import { rebase } from '../../src/model/resource/rebase.ts';

// Each row has what the run saw, its patch, what is stored by now, what to send, and whether to run again.
test.for([
  ['other fields', { a: 1 }, { a: 2 }, { a: 1, b: 1 }, { a: 2 }, false],
  ['other keys of a map', {}, { m: { a: 1 } }, { m: { b: 1 } }, { m: { a: 1 } }, false],
  ['the same change', { a: [1] }, { a: [2] }, { a: [2] }, { a: [2] }, false],
  ['one value', { a: 1 }, { a: 2, b: 1 }, { a: 3 }, { b: 1 }, true],
  ['two additions', { a: [1] }, { a: [1, 2] }, { a: [1, 3] }, { a: [1, 3, 2] }, true],
  ['two removals', { a: [1, 2, 3] }, { a: [1, 2] }, { a: [2, 3] }, { a: [2] }, true],
  ['a list that we dropped', { a: [1] }, { a: null }, { a: [1, 2] }, { a: [2] }, true],
  ['a map that we dropped', { m: { a: 1 } }, { m: null }, { m: { a: 1, b: 1 } }, {}, true],
  ['edits of two items', { a: ['x', 'y'] }, { a: ['X', 'y'] }, { a: ['x', 'Y'] }, { a: ['Y', 'X'] }, true],
  ['edits of one item', { a: ['x'] }, { a: ['ours'] }, { a: ['theirs'] }, {}, true],
  ['a list in a map', { m: { a: [] } }, { m: { a: [1] } }, { m: { a: [2] } }, { m: { a: [2, 1] } }, true],
  [
    'fields in another order',
    {},
    { a: [{ y: 1, x: 1 }] },
    { a: [{ x: 1, y: 1 }, 2] },
    { a: [{ x: 1, y: 1 }, 2] },
    true,
  ],
] as const)('%s', ([, seen, ours, stored, patch, contested]) => {
  expect(rebase(ours, seen, stored)).toEqual({ patch, contested });
});
