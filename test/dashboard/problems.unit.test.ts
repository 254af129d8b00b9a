import { expect, test } from 'vitest';
import { STUCK_MS, tally } from '../../src/engine/http/api/census.ts';
import { controllerProblems, watchProblems, workerProblems } from '../../src/engine/http/api/problems.ts';
import type { Summary } from '../../src/queue/records.ts';

const now = 10 * STUCK_MS;
const view = { name: 'lamp', kind: 'Lamp.example.com', plural: 'lamps', namespaced: true, version: 'new' };
const textsOf = (problems: { message: string }[]) => problems.map(({ message }) => message);

function linesFor(summaries: Partial<Summary>[], stuckDeleting = 0) {
  const results = new Map<string, any>(
    summaries.map((summary, index) => [`a/${index}`, { result: 'done', at: now, version: 'new', ...summary }]),
  );
  const failing = summaries.filter(({ result }) => result === 'failed').length;
  const census = tally(results, new Set(), now);
  return textsOf(controllerProblems({ ...view, failing }, { members: [], census, stuckDeleting }));
}

test('the commonest reasons get a line each, and the rest one together', () => {
  const reasons = [...Array.from({ length: 2000 }, () => 'Quota'), 'A', 'B', 'C', 'D', 'E', 'F'];
  const lines = linesFor(reasons.map((reason) => ({ result: 'failed', reason })));
  expect(lines).toHaveLength(6);
  expect(lines[0]).toBe('2,000 Lamp objects are failing with Quota.');
  expect(lines[5]).toBe('2 Lamp objects are failing for other reasons.');
});

test('what is stuck, contested or not rolled out is named, and what is only recent is not', () => {
  expect(
    linesFor([
      { result: 'waiting', waitingSince: now - 1000 },
      { version: 'old', isTask: true },
    ]),
  ).toEqual([]);
  const fight = { ref: 'ConfigMap/a/b', intent: '', rounds: 30, quietFrom: now, backingOff: true } as const;
  expect(linesFor([{ result: 'waiting', waitingSince: 0 }, { fight }, { version: 'old' }], 2)).toEqual([
    '2 Lamp objects have been in deletion for more than 5 min.',
    '1 Lamp object has been not ready for more than 5 min.',
    '1 Lamp object is backing off from a fight with another manager.',
    'Version new of lamp has run 2 of 3 objects.',
  ]);
});

test('a worker that holds back is named once', () => {
  const controllers = ['lamp', 'grid'].map((name) => ({ name, version: 'new', shortOf: 'cpu' as const }));
  expect(textsOf(workerProblems([{ id: 'one', role: 'worker', controllers }]))).toEqual([
    '1 worker is short of CPU, and holding back runs.',
  ]);
});

test('watches that fail for one cause are one line', () => {
  const reflectors = ['Pod', 'Job', 'Node'].map((name) => ({ name, state: { phase: 'failing', problem: 'Timeout' } }));
  const gateway: any = { reflectors, pauses: { state: {} }, problems: () => ({ Pod: '', Job: '', Node: '' }) };
  expect(textsOf(watchProblems(gateway))).toEqual(['Pod and 2 more are not being watched. Timeout']);
});
