import type { KubeClient } from '../../../kube/client.ts';
import { parseKey } from '../../../model/resource/object.ts';
import type { Summary } from '../../../queue/records.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { liveOf, messageFor } from './live.ts';
import { fightOf, hasFailed } from './objects.ts';
import { Recent } from './recent.ts';

/** An object that is not ready, or is being deleted, needs attention after this long. */
export const STUCK_MS = 5 * 60 * 1000;
const REASONS_SHOWN = 5;
const MESSAGE_FRESH_MS = 10_000;
/** A count reads every object's last result, so it is repeated less often where there are many: every 10 s for 100,000. */
const FRESH_MS = { least: 500, perObject: 0.1 };

export interface FailureGroup {
  reason: string | undefined;
  count: number;
  /** The key of one of them. */
  key: string;
  message?: string | undefined;
}

/** What only a look at each of a controller's objects can tell. */
export interface Census {
  /** The commonest reasons. */
  failures: FailureGroup[];
  otherFailures: number;
  /** Without those that fail, whose timer is a retry. */
  scheduled: number;
  notReady: number;
  stuckNotReady: number;
  contested: number;
  /** How many objects were last run by each version of the code and settings. */
  versions: Record<string, number>;
}

export function censusOf(handler: EventHandler, kube: KubeClient): Recent<Census> {
  let messages = new Map<string, Recent<string | undefined>>();
  const messageOf = ({ key, reason }: FailureGroup): Recent<string | undefined> =>
    new Recent(
      async () => messageFor(reason, await liveOf(kube, handler.controller.resource, parseKey(key))),
      () => MESSAGE_FRESH_MS,
    );
  const take = async (): Promise<Census> => {
    const { inspect, redis } = handler.queue;
    const now = await redis.now();
    const results = new Map<string, Summary>();
    for await (const page of inspect.results()) for (const [key, last] of page) results.set(key, last);
    const census = tally(results, await inspect.keysThatAre('scheduled', now), now);
    const earlier = messages;
    messages = new Map();
    await Promise.all(
      census.failures.map(async (group) => {
        const id = `${group.reason} ${group.key}`;
        const message = earlier.get(id) ?? messageOf(group);
        messages.set(id, message);
        group.message = await message.get();
      }),
    );
    return census;
  };
  const size = (): number => handler.primaryReflectors.reduce((sum, { objects }) => sum + objects.size, 0);
  return new Recent(take, () => Math.max(FRESH_MS.least, FRESH_MS.perObject * size()));
}

export function tally(results: ReadonlyMap<string, Summary>, timed: ReadonlySet<string>, now: number): Census {
  const counts = { scheduled: timed.size, notReady: 0, stuckNotReady: 0, contested: 0 };
  const versions: Census['versions'] = {};
  const groups = new Map<string | undefined, FailureGroup>();
  for (const [key, last] of results) {
    const { reason, version, isTask, result, waitingSince = now } = last;
    // A rollout leaves a task to its own period.
    if (!isTask) versions[version] = (versions[version] ?? 0) + 1;
    if (result === 'waiting') counts.notReady++;
    if (now - waitingSince > STUCK_MS) counts.stuckNotReady++;
    if (fightOf(last, now)) counts.contested++;
    if (!hasFailed(last)) continue;
    if (timed.has(key)) counts.scheduled--;
    const group = groups.get(reason) ?? { reason, count: 0, key };
    group.count++;
    if (key < group.key) group.key = key;
    groups.set(reason, group);
  }
  const sorted = [...groups.values()].toSorted((a, b) => b.count - a.count || a.key.localeCompare(b.key));
  const otherFailures = sorted.slice(REASONS_SHOWN).reduce((sum, { count }) => sum + count, 0);
  return { ...counts, versions, failures: sorted.slice(0, REASONS_SHOWN), otherFailures };
}
