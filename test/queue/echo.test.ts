import { describe, test } from 'vitest';
import { Observations } from '../../src/engine/worker/observations.ts';
import { ended } from '../support/by-hand.ts';
import { useQueues } from '../support/queues.ts';

const open = useQueues();
const ref = 'ConfigMap/a/child';
const listOf = (versions, version = '5'): any => ({
  kindId: 'ConfigMap',
  version,
  members: new Map(Object.entries(versions)),
  listed: () => ({}),
});

type Case = [run: string, did: (seen: Observations) => void, event: object, verdict: 'echo' | 'news'];
const cases: Case[] = [
  ['did not see it', () => undefined, { version: '5' }, 'news'],
  ['saw it absent', (seen) => seen.saw(ref, null), { version: '5' }, 'news'],
  ['saw version 5', (seen) => seen.saw(ref, '5'), { version: '4' }, 'echo'],
  ['saw version 5', (seen) => seen.saw(ref, '5'), { version: '5' }, 'echo'],
  ['saw version 5', (seen) => seen.saw(ref, '5'), { version: '6' }, 'news'],
  ['saw version 9', (seen) => seen.saw(ref, '9'), { version: '10' }, 'news'],
  ['saw version 5', (seen) => seen.saw(ref, '5'), { version: '5', deleted: 'uid' }, 'news'],
  ['saw version 5, then 7', (seen) => (seen.saw(ref, '5'), seen.saw(ref, '7')), { version: '7' }, 'news'],
  ['saw version b', (seen) => seen.saw(ref, 'b'), { version: 'b' }, 'echo'],
  ['saw version b', (seen) => seen.saw(ref, 'b'), { version: 'a' }, 'news'],
  ['created version 5', (seen) => seen.wrote(ref, null, '5'), { version: '5' }, 'echo'],
  ['created version 5', (seen) => seen.wrote(ref, null, '5'), { version: '6' }, 'news'],
  ['wrote 7 over 5', (seen) => (seen.saw(ref, '5'), seen.wrote(ref, '5', '7')), { version: '7' }, 'echo'],
  ['saw 5, and wrote 7 over 6', (seen) => (seen.saw(ref, '5'), seen.wrote(ref, '6', '7')), { version: '6' }, 'news'],
  [
    'saw it absent, and wrote 7 over 6',
    (seen) => (seen.saw(ref, null), seen.wrote(ref, '6', '7')),
    { version: '6' },
    'news',
  ],
  [
    'listed 5, and wrote 7 over 5',
    (seen) => (seen.sawList('all', listOf({ [ref]: '5' }), undefined), seen.wrote(ref, '5', '7')),
    { version: '7' },
    'echo',
  ],
  [
    'listed 5, then saw 6',
    (seen) => (seen.sawList('all', listOf({ [ref]: '5' }), undefined), seen.saw(ref, '6')),
    { version: '6' },
    'news',
  ],
  [
    'listed nothing, then saw 6',
    (seen) => (seen.sawList('all', listOf({}), undefined), seen.saw(ref, '6')),
    { version: '6' },
    'news',
  ],
  [
    'listed others, then saw 4',
    (seen) => (seen.sawList('all', listOf({}), undefined), seen.saw(ref, '4')),
    { version: '4' },
    'echo',
  ],
  [
    'listed others, then wrote 7 over 4',
    (seen) => (seen.sawList('all', listOf({}), undefined), seen.wrote(ref, '4', '7')),
    { version: '7' },
    'echo',
  ],
  [
    'listed nothing, then listed 6 and saw 6',
    (seen) => (
      [listOf({}), listOf({ [ref]: '6' }, '6')].forEach((list) => seen.sawList('all', list, undefined)),
      seen.saw(ref, '6')
    ),
    { version: '6' },
    'news',
  ],
  [
    'saw 6, then got a list with 5',
    (seen) => (seen.saw(ref, '6'), seen.sawList('all', listOf({ [ref]: '5' }), undefined)),
    { version: '6' },
    'news',
  ],
  [
    'saw 6, then got a list from before it',
    (seen) => (seen.saw(ref, '6'), seen.sawList('all', listOf({}), undefined)),
    { version: '6' },
    'news',
  ],
  [
    'wrote 7 over 5, then got a list with 5',
    (seen) => (seen.wrote(ref, '5', '7'), seen.sawList('all', listOf({ [ref]: '5' }), undefined)),
    { version: '7' },
    'echo',
  ],
  ['deleted it', (seen) => seen.deleted(ref, '5', 'uid'), { version: '6', deleted: 'uid' }, 'echo'],
  ['deleted it', (seen) => seen.deleted(ref, '5', 'uid'), { version: '8', deleted: 'other' }, 'news'],
  ['deleted it', (seen) => seen.deleted(ref, '5', 'uid'), { version: '7' }, 'news'],
];

describe.concurrent.for(['during', 'after'])('an event that arrives %s the run', (when) => {
  test.for(cases.map((entry, index) => [entry[0], JSON.stringify(entry[2]), entry[3], index] as const))(
    'which %s: %s is %s',
    async ([, , verdict, index], { expect }) => {
      const [, did, event] = cases[index]!;
      await using site = open(`echo-${when}-${index}`);
      const { queue } = site;
      await site.edit(['a/owner']);
      const wish = await site.byHand();
      const seen = new Observations({ ...(await queue.begin(wish(1)))!, subscribe: async () => 0 }, true);
      did(seen);
      const deliver = () => queue.change({ ref, owner: 'a/owner', ...event } as any);
      if (when === 'during') await deliver();
      await queue.finish(wish(1).id, 'a/owner', ended({ observed: seen.changes(true) }));
      if (when === 'after') await deliver();
      expect((await queue.inspect.stateOf('a/owner')).queued ? 'news' : 'echo').toBe(verdict);
    },
  );
});
