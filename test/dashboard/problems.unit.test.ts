import { expect, test, vi } from 'vitest';
import { STUCK_MS, tally } from '../../src/engine/http/api/census.ts';
import { controllerProblems, watchProblems, workerProblems } from '../../src/engine/http/api/problems.ts';
import { StateKeys } from '../../src/engine/http/api/state-keys.ts';
import type { Summary } from '../../src/queue/records.ts';

const now = 10 * STUCK_MS;
const view = { name: 'lamp', kind: 'Lamp.example.com', plural: 'lamps', namespaced: true, version: 'new' };
const textsOf = (problems: { message: string }[]) => problems.map(({ message }) => message);

function linesFor(summaries: Partial<Summary>[], stuckDeleting = 0) {
  const results = new Map<string, any>(
    summaries.map((summary, index) => [`a/${index}`, { result: 'done', at: now, version: 'new', ...summary }]),
  );
  const failing = summaries.filter(({ result }) => result === 'failed').length;
  const census = tally(results, () => false, now);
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

test('a timer counts as scheduled unless it is a retry, or its object is due already', () => {
  const timed = (result: string) => ({ result, version: 'new', hasTimer: true });
  const runs = new Map<string, any>(
    Object.entries({ calm: timed('done'), due: timed('done'), retried: timed('failed') }),
  );
  expect(tally(runs, (key) => key === 'due', now).scheduled).toBe(1);
});

test('the keys of a state are read for each request while they are few, and shared while they are many', async () => {
  using clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  let [size, reads] = [10, 0];
  const keys = new StateKeys(async () => (reads++, new Set(Array.from({ length: size }, (_, index) => `a/${index}`))));
  const sizes = async () => [(await keys.get()).size, (await keys.get()).size, reads];
  expect(await sizes()).toEqual([10, 10, 2]);
  size = 20_000;
  expect(await sizes()).toEqual([20_000, 20_000, 3]);
  size = 5;
  clock.mockReturnValue(10_000);
  expect(await sizes()).toEqual([5, 5, 5]);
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

test('work that only replaced workers could start is an error, and the runs that they finish are not', () => {
  const facts = {
    members: [{ id: 'a', role: 'worker' as const, version: 'old' }],
    census: undefined,
    stuckDeleting: 0,
  };
  const errorsFor = (demand: number) =>
    textsOf(
      controllerProblems({ ...view, workers: 0, running: 1, demand }, facts).filter(
        ({ severity }) => severity === 'error',
      ),
    );
  expect(errorsFor(3)).toEqual(['2 Lamp objects are due, and no worker of the current version is alive.']);
  expect(errorsFor(1)).toEqual([]);
});
