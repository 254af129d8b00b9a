import { expect, test } from 'vitest';
import { STUCK_MS, tally } from '../../src/engine/http/api/census.ts';
import { bookkeepingFor } from '../../src/engine/worker/bookkeeping.ts';

const run: any = { mask: (text) => text, writes: [], observedChanges() {}, contest: {}, standing: 'selected' };

/** The summary after runs that ended in these ways, the first at time 1 and each a moment after the last. */
const summaryAfter = (...types: string[]) =>
  types.reduce<any>((last, type, index) => {
    const stamp = { worker: 'w', version: 'v', startedAt: index + 1, now: index + 1 };
    return bookkeepingFor({ resource: {} } as any, { causes: [], last } as any, run, { type } as any, stamp).summary;
  }, undefined);

test.for(['conflict', 'handedBack', 'paused'])(
  'a run that ends as %s keeps the time since which it is not ready',
  (type) => {
    expect(summaryAfter('waiting', type, 'waiting').waitingSince).toBe(1);
    expect(summaryAfter('waiting', type, 'done', 'waiting').waitingSince).toBe(4);
    expect(summaryAfter(type, 'waiting').waitingSince).toBe(2);
    // The count links to the list of objects whose last result is "not ready".
    expect(tally(new Map([['a', summaryAfter('waiting', type)]]), () => false, 2 * STUCK_MS).stuckNotReady).toBe(0);
  },
);
