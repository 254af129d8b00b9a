import { isDeepStrictEqual } from 'node:util';
import { ConfigMap, findCondition } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { keyOf } from '../../src/model/resource/object.ts';
import type { WorkQueue } from '../../src/queue/work-queue.ts';
import { entriesOf, type JournalRun, runsIn } from '../support/journal.ts';
import { Probe } from '../support/probe.ts';
import type { Fault } from './fleet.ts';
import { type Life, poolState } from './workload.ts';

export interface Violation {
  key: string;
  rule:
    | 'lost change'
    | 'orphan'
    | 'not finalized'
    | 'overlap'
    | 'lost timer'
    | 'doubled timer'
    | 'stale read'
    | 'old code'
    | 'aborted';
  detail: string;
}

/** How the cluster differs from what the lives should have led to. `calmSince` is when the last fault ended. */
export async function checkState(
  cluster: TestCluster,
  queue: WorkQueue,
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
    const report = (rule, detail) => violations.push({ key, rule, detail });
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
      const [actual, wanted] = [
        maps!.get(child)?.data,
        { value: spec.value, source, ...(spec.pool !== undefined && { pool: `${poolState.value}` }) },
      ];
      if (!isDeepStrictEqual(actual, wanted))
        report('lost change', `${child} holds ${JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`);
    }
    // A periodic object that fails at random is Ready only now and then.
    const ready = findCondition<any>(probe, 'Ready')?.status === 'True' || (spec.periodMs && spec.failRate);
    if (probe?.status?.observedGeneration !== probe?.metadata.generation || !ready)
      report('lost change', `its status is ${JSON.stringify(probe?.status)}`);
    if (spec.periodMs) violations.push(...(await checkTimer(queue, life, calmSince)));
  }
  return violations;
}

async function checkTimer(queue: WorkQueue, life: Life, calmSince: number): Promise<Violation[]> {
  const key = keyOf(life);
  const runs = (await queue.inspect.historyOf(key)).toReversed();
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

/** How long after a fault its effects on a lease can still show. */
const AFTERMATH_MS = 5000;
/** On top of the longest fault, a stall of the whole machine that lasts this long makes any connection count as dead. */
const LONG_STALL_MS = 2500;

/** Holds the handlers' journal against the rules for overlaps, aborts, reads and releases. */
export function checkJournal(
  journal: string,
  faults: Fault[],
): { violations: Violation[]; excused: number; aborted: number } {
  const frozen = [
    ...entriesOf(journal).filter(({ event }) => event === 'frozen'),
    ...faults.filter(({ kind }) => kind === 'freeze worker'),
  ];
  const losses = faults.filter(({ kind }) => /^(wipe|restart|fail over) Redis/.test(kind));
  const starvations = faults.filter(({ kind }) => kind === 'starved proxies');
  const killedAt = new Map(faults.filter(({ kind }) => kind === 'kill worker').map(({ pid, from }) => [pid, from]));
  const endOf = (run: JournalRun) => run.end ?? killedAt.get(run.pid) ?? Date.now();
  const touches =
    (run: JournalRun) =>
    ({ pid = run.pid, from, to }) =>
      pid === run.pid && from <= endOf(run) && to + AFTERMATH_MS >= run.start;
  const [hasShortLease, isDirect] = ['shortLease', 'direct'].map(
    (trait) => new Set(faults.flatMap((fault) => fault[trait] ?? [])),
  );

  /** A run is healthy unless Redis lost its data, or its worker was silent for most of a lease, or could not reconnect in time. */
  const mayAbort = (run: JournalRun) =>
    losses.some(touches(run)) ||
    starvations.filter(({ from, to }) => to - from > LONG_STALL_MS).some(touches(run)) ||
    (hasShortLease!.has(run.pid) &&
      [...frozen, ...faults.filter(({ kind }) => /^(stall (worker to )?Redis|cut off|starved)/.test(kind))].some(
        touches(run),
      )) ||
    (isDirect!.has(run.pid) &&
      faults.filter(({ kind }) => kind === 'reset Redis').some(touches(run)) &&
      [...frozen, ...starvations, ...faults.filter(({ kind }) => kind === 'stall Redis')].some(touches(run)));

  const violations: Violation[] = [];
  const counts = { excused: 0, aborted: 0 };
  for (const [key, runs] of Map.groupBy(runsIn(journal), (run) => run.key)) {
    const report = (rule: Violation['rule'], detail: string) => violations.push({ key, rule, detail });
    for (const [index, run] of runs.entries()) {
      const { start, needs = 0, saw = [] } = run;
      if (run.aborted && !mayAbort(run)) report('aborted', `the healthy run of ${start} was aborted`);
      if (run.aborted) counts.aborted++;
      const read = [needs, ...saw];
      if (read.some((value, place) => value < read[place - 1]!))
        report('stale read', `the run of ${start} saw ${read.join(', then ')}`);

      // A run that was frozen between its start in Redis and its handler comes late in the journal, having lost its lease.
      const isDisplaced = (one: JournalRun) => one.aborted || frozen.some(touches(one)) || losses.some(touches(one));
      for (const earlier of runs.slice(Math.max(0, index - 20), index)) {
        if (endOf(earlier) > start) {
          if ([earlier, run].some((one) => [...frozen, ...losses].some(touches(one)))) counts.excused++;
          else report('overlap', `a run started at ${start}, during that of ${earlier.start}`);
        } else if (
          !isDisplaced(run) &&
          (Number(run.value) < Number(earlier.value) || (saw[0] ?? Infinity) < (earlier.saw?.at(-1) ?? 0))
        ) {
          report('stale read', `the run of ${start} saw less than that of ${earlier.start}`);
        }
        if (!run.aborted && run.release !== earlier.release && run.revision < earlier.revision) {
          report('old code', `revision ${run.revision} ran at ${start}, after revision ${earlier.revision}`);
        }
      }
    }
  }
  return { violations, ...counts };
}

/** Everything that happened to one object, with the faults of that time, in order. */
export function historyOf(life: Life, journal: string, faults: Fault[]): string {
  const runs = runsIn(journal).filter(({ key }) => key === keyOf(life));
  const lines = [
    ...life.steps.map(({ at, did }) => ({ at, text: `user: ${did}` })),
    ...runs.map(({ start, end, pid, value, revision, saw, aborted }) => ({
      at: start,
      text: `run in ${pid} (revision ${revision}) of value ${value}, pool ${saw?.join()}, ${end ? `${aborted ? 'aborted' : 'ended'} at ${end}` : 'never ended'}`,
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
