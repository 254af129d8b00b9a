import { isDeepStrictEqual } from 'node:util';
import { ConfigMap, findCondition } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { keyOf } from '../../src/model/resource/object.ts';
import { entriesOf, type JournalRun, runsIn } from '../support/journal.ts';
import { Probe } from '../support/probe.ts';
import type { Fault } from './fleet.ts';
import type { Life } from './workload.ts';

export interface Violation {
  key: string;
  rule: 'lost change' | 'orphan' | 'not finalized' | 'overlap' | 'lost timer' | 'doubled timer';
  detail: string;
  /** Its last run failed on purpose, so it may only be sitting out a backoff. */
  backingOff?: boolean;
}

/** How the cluster differs from what the lives should have led to. `calmSince` is when the last fault ended. */
export async function checkState(
  cluster: TestCluster,
  lives: Life[],
  journal: string,
  calmSince: number,
): Promise<Violation[]> {
  const byKey = (objects) => new Map<string, any>(objects.map((object) => [keyOf(object.metadata), object]));
  const [probes, maps] = (await Promise.all([cluster.list(Probe), cluster.list(ConfigMap)])).map(byKey);
  const finalized = new Set(entriesOf(journal).flatMap(({ event, key }) => (event === 'finalized' ? key : [])));
  const runs = Map.groupBy(runsIn(journal), ({ key }) => key);

  const violations: Violation[] = [];
  for (const life of lives) {
    const { name, spec, source } = life;
    const key = keyOf(life);
    const probe = probes!.get(key);
    const backingOff = findCondition<any>(probe, 'Ready')?.message === 'asked to fail';
    const report = (rule, detail) => violations.push({ key, rule, detail, backingOff });
    const children = [key, ...(spec.copyTo ? [`${spec.copyTo}/${name}`] : [])];
    if (life.deleted) {
      if (probe) report('lost change', 'it was deleted, and is still there');
      else for (const child of children) if (maps!.has(child)) report('orphan', `ConfigMap ${child} is still there`);
      // The finalizer is in place before any handler starts, so an object that ran must have been finalized.
      if (!probe && spec.finalized && runs.has(key) && !finalized.has(key))
        report('not finalized', 'finalize never ran');
      continue;
    }
    for (const child of children) {
      const [actual, wanted] = [maps!.get(child)?.data, { value: spec.value, source }];
      if (!isDeepStrictEqual(actual, wanted))
        report('lost change', `${child} holds ${JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`);
    }
    // A periodic object that fails at random is Ready only now and then.
    const ready = findCondition<any>(probe, 'Ready')?.status === 'True' || (spec.periodMs && spec.failRate);
    if (probe?.status?.observedGeneration !== probe?.metadata.generation || !ready)
      report('lost change', `its status is ${JSON.stringify(probe?.status)}`);
    if (spec.periodMs) violations.push(...(await checkTimer(cluster, life, calmSince)));
  }
  return violations;
}

async function checkTimer(cluster: TestCluster, life: Life, calmSince: number): Promise<Violation[]> {
  const key = keyOf(life);
  const runs = (await cluster.runs(Probe, life)).toReversed();
  const timed = runs
    .map((run, index) => ({ run, previous: runs[index - 1] }))
    .filter(({ run }) => run.causes.every(({ type }) => type === 'timer'));
  const early = timed.find(
    ({ run, previous }) => previous && run.startedAt < previous.startedAt + previous.durationMs + life.spec.periodMs!,
  );
  if (early)
    return [
      { key, rule: 'doubled timer', detail: `it fired at ${early.run.startedAt}, within a period of the last run` },
    ];
  return timed.some(({ run }) => run.startedAt > calmSince)
    ? []
    : [{ key, rule: 'lost timer', detail: 'it has not fired since the last fault' }];
}

/** Two runs of an object may overlap only if the earlier was frozen, or lost its lease with all of Redis. */
export function checkOverlaps(journal: string, faults: Fault[]): { violations: Violation[]; excused: number } {
  const freezes = [
    ...entriesOf(journal).filter(({ event }) => event === 'frozen'),
    ...faults.filter(({ kind }) => kind === 'freeze worker'),
  ];
  const wipes = faults.filter(({ kind }) => kind === 'wipe Redis' || kind === 'restart Redis');
  const killedAt = new Map(faults.filter(({ kind }) => kind === 'kill worker').map(({ pid, from }) => [pid, from]));
  const endOf = (run: JournalRun) => run.end ?? killedAt.get(run.pid) ?? Date.now();
  const LEASE_MS = 2000;

  const violations: Violation[] = [];
  let excused = 0;
  for (const [key, runs] of Map.groupBy(runsIn(journal), (run) => run.key)) {
    runs.forEach((later, index) => {
      for (const earlier of runs.slice(0, index).filter((run) => endOf(run) > later.start)) {
        const frozen = freezes.some(
          ({ pid, from, to }) => pid === earlier.pid && from <= endOf(earlier) && to >= later.start - LEASE_MS,
        );
        const wiped = wipes.some(
          ({ from, to }) => from <= later.start && to >= Math.max(earlier.start, later.start - LEASE_MS) - LEASE_MS,
        );
        if (frozen || wiped) excused++;
        else
          violations.push({
            key,
            rule: 'overlap',
            detail: `a run started at ${later.start}, during that of ${earlier.start}`,
          });
      }
    });
  }
  return { violations, excused };
}

/** Everything that happened to one object, with the faults of that time, in order. */
export function historyOf(life: Life, journal: string, faults: Fault[]): string {
  const runs = runsIn(journal).filter(({ key }) => key === keyOf(life));
  const lines = [
    ...life.steps.map(({ at, did }) => ({ at, text: `user: ${did}` })),
    ...runs.map(({ start, end, pid, value, aborted }) => ({
      at: start,
      text: `run in ${pid} of value ${value}, ${end ? `${aborted ? 'aborted' : 'ended'} at ${end}` : 'never ended'}`,
    })),
    ...faults
      .filter(({ to }) => to >= life.steps[0]!.at)
      .map(({ kind, pid = '', from, to }) => ({ at: from, text: `fault: ${kind} ${pid} until ${to}` })),
  ];
  return [
    JSON.stringify(life.spec),
    ...lines.toSorted((a, b) => a.at - b.at).map(({ at, text }) => `${at} ${text}`),
  ].join('\n');
}
