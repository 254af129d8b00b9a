import type { Controller } from '../../model/controller/controller.ts';
import { requeueDelayOf } from '../../model/controller/outcome.ts';
import type { WorkItem } from '../../queue/consumer.ts';
import type { RunEnd, RunRecord, RunResult } from '../../queue/records.ts';
import { backoffMs } from '../../toolkit/backoff.ts';
import type { Ending } from './ending.ts';
import { messageDigestOf } from './reporting.ts';
import type { Run } from './run.ts';

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 5 * 60 * 1000;
/** An outage of the API server says nothing about the object, which should not go on waiting long after it. */
const MAX_OUTAGE_RETRY_MS = 5000;
const FIRST_SUSPENSION_MS = 2000;
/** `requeueAfter: 0`, or a time in the past, would otherwise make a busy loop against the API server. */
const LEAST_REQUEUE_MS = 250;
/** No watch shows an object outside the selection, so one that still has our finalizer is looked at this often. */
const UNWATCHED_MS = 5000;
const MAX_LISTED = 8;

export interface Stamp {
  worker: string;
  version: string;
  startedAt: number;
  /** The end of the run, by the handlers' clock. */
  now: number;
}

/** What the queue should keep of a run, and when the next one is due. */
export function bookkeepingFor(
  controller: Controller,
  item: WorkItem,
  run: Run,
  ending: Ending,
  { worker, version, startedAt, now }: Stamp,
): RunEnd {
  const { causes, last } = item;
  const failure = ending.type === 'failed' ? ending : undefined;
  const result: RunResult = failure?.error.permanent ? 'stalled' : ending.type;
  const stated = failure?.error.reason ?? ('reason' in ending ? ending.reason : undefined);
  // Redis holds no free text, whatever a handler gives as a reason.
  const reason = stated === undefined || /^[A-Za-z][\w-]{0,63}$/.test(run.mask(stated)) ? stated : 'Other';
  const earlierFailures = followsEdit(item, run) ? 0 : (last?.failures ?? 0);
  const repeats = ending.type === 'conflict' || ending.type === 'handedBack';
  // Such a run says nothing of how the object is, so it ends no series.
  const isUndecided = repeats || ending.type === 'paused';
  const failures = failure ? earlierFailures + 1 : isUndecided ? earlierFailures : 0;

  const record: RunRecord = {
    result,
    reason,
    startedAt,
    durationMs: Date.now() - startedAt,
    waitedMs: Math.max(0, startedAt - causes.reduce((first, { at = first }) => Math.min(first, at), startedAt)),
    worker,
    causes: causes.slice(0, MAX_LISTED),
    moreCauses: causes.length > MAX_LISTED ? causes.length - MAX_LISTED : undefined,
    writes: run.writes.slice(0, MAX_LISTED).map(({ action, ref }) => ({ action, ref })),
    writeCount: run.writes.length,
    error: failure && { step: failure.step, object: failure.error.object, field: failure.error.field },
  };
  return {
    observed: run.observedChanges(),
    summary: {
      result,
      reason,
      messageDigest: failure && messageDigestOf(run.mask(failure.error.message)),
      at: startedAt,
      failures: failures || undefined,
      failingSince: failures ? (earlierFailures && last?.failingSince) || startedAt : undefined,
      failedGeneration: failures ? run.leftAs?.generation : undefined,
      waitingSince:
        ending.type === 'waiting' ? (last?.waitingSince ?? startedAt) : isUndecided ? last?.waitingSince : undefined,
      conflicts: ending.type === 'conflict' ? (last?.conflicts ?? 0) + 1 : undefined,
      fight: run.contest.fight,
      leftAt: ending.type === 'done' || ending.type === 'waiting' ? run.leftAs?.resourceVersion : undefined,
      version,
      isTask: controller.resource.inMemory && true,
      ...run.identity,
    },
    record,
    timerMs:
      timerFor(controller, ending, failures, item.interruptions, now) ??
      (run.standing === 'selected' ? undefined : UNWATCHED_MS),
    again: repeats ? { type: ending.type === 'conflict' ? 'conflict' : 'interrupted', verify: true } : undefined,
    lingers: (ending.type === 'gone' && run.lingers) || undefined,
    suspended: failure?.suspended,
    hold: run.contest.hold,
  };
}

/** A retry can read an edit before its watch event arrives, and that event then requests no run. */
function followsEdit({ causes, last }: WorkItem, { foundGeneration = 0 }: Run): boolean {
  const hasNewSpec = foundGeneration > (last?.failedGeneration ?? Infinity);
  return hasNewSpec || causes.some(({ type, pause }) => type === 'edit' && !pause);
}

function timerFor(
  { everyMs, resource }: Controller,
  ending: Ending,
  failures: number,
  interruptions: number,
  now: number,
): number | undefined {
  switch (ending.type) {
    case 'done':
    case 'waiting': {
      const delays = [everyMs, requeueDelayOf(ending, now)].filter((delay) => delay !== undefined);
      return delays.length > 0 ? Math.max(LEAST_REQUEUE_MS, Math.min(...delays)) : undefined;
    }
    case 'failed':
      if (ending.suspended) return backoffMs(interruptions - 2, FIRST_SUSPENSION_MS, MAX_RETRY_MS);
      // No edit can mend a task, so it keeps its period.
      if (ending.error.permanent) return resource.inMemory && Math.max(LEAST_REQUEUE_MS, everyMs!);
      return backoffMs(
        failures,
        FIRST_RETRY_MS,
        ending.error.reason === 'ApiUnreachable' ? MAX_OUTAGE_RETRY_MS : MAX_RETRY_MS,
      );
    default:
      return undefined;
  }
}
