import type { KubeClient } from '../../../kube/client.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { isScheduled } from './filters.ts';
import { type LastRunsByKey, lastRunsOf } from './last-runs.ts';
import { failureMessageOf } from './live.ts';
import { Recent } from './recent.ts';
import { fightOf, hasFailed } from './row.ts';
import { busyTest } from './state-keys.ts';

/** An object that is not ready, or is being deleted, needs attention after this long. */
export const STUCK_MS = 5 * 60 * 1000;
const REASONS_SHOWN = 5;
const MESSAGE_FRESH_MS = 10_000;
/** A count is repeated less often where there are many objects: every 2 s for 100,000. */
const FRESH_MS = { least: 500, perObject: 0.02 };

export interface FailureGroup {
  reason: string | undefined;
  count: number;
  /** The key of one of them. */
  key: string;
  messageDigest: string | undefined;
  message?: string | undefined;
}

/** What only a look at each of a controller's objects can tell. */
export interface Census {
  /** The commonest reasons. */
  failures: FailureGroup[];
  otherFailures: number;
  scheduled: number;
  notReady: number;
  stuckNotReady: number;
  contested: number;
  /** How many objects were last run by each version of the code and settings. */
  versions: Record<string, number>;
}

export function censusOf(handler: EventHandler, kube: KubeClient): Recent<Census> {
  let messages = new Map<string, Recent<string | undefined>>();
  const messageOf = (group: FailureGroup): Recent<string | undefined> =>
    new Recent(
      () => failureMessageOf(kube, handler, group.key, group),
      () => MESSAGE_FRESH_MS,
    );
  let freshMs = FRESH_MS.least;
  const take = async (): Promise<Census> => {
    const { queue } = handler;
    const now = await queue.redis.promptly(() => queue.redis.now());
    const [runs, isBusy] = await Promise.all([lastRunsOf(handler), busyTest(queue)]);
    const census = tally(runs, isBusy, now);
    freshMs = Math.max(FRESH_MS.least, FRESH_MS.perObject * runs.size);
    const earlier = messages;
    messages = new Map();
    await Promise.all(
      census.failures.map(async (group) => {
        const id = `${group.reason} ${group.key} ${group.messageDigest}`;
        const message = earlier.get(id) ?? messageOf(group);
        messages.set(id, message);
        group.message = await message.get();
      }),
    );
    return census;
  };
  return new Recent(take, () => freshMs);
}

export function tally(runs: LastRunsByKey, isBusy: (key: string) => boolean, now: number): Census {
  const counts = { scheduled: 0, notReady: 0, stuckNotReady: 0, contested: 0 };
  const versions: Census['versions'] = {};
  const groups = new Map<string | undefined, FailureGroup>();
  for (const [key, last] of runs) {
    const { reason, messageDigest, version, isTask, result, waitingSince = now } = last;
    // A rollout leaves a task to its own period.
    if (!isTask) versions[version] = (versions[version] ?? 0) + 1;
    if (result === 'waiting') counts.notReady++;
    if (result === 'waiting' && now - waitingSince > STUCK_MS) counts.stuckNotReady++;
    if (fightOf(last, now)) counts.contested++;
    if (isScheduled(key, last, isBusy)) counts.scheduled++;
    if (!hasFailed(last)) continue;
    const group = groups.get(reason) ?? { reason, count: 0, key, messageDigest };
    group.count++;
    if (key < group.key) Object.assign(group, { key, messageDigest });
    groups.set(reason, group);
  }
  const sorted = [...groups.values()].toSorted((a, b) => b.count - a.count || a.key.localeCompare(b.key));
  const otherFailures = sorted.slice(REASONS_SHOWN).reduce((sum, { count }) => sum + count, 0);
  return { ...counts, versions, failures: sorted.slice(0, REASONS_SHOWN), otherFailures };
}
