import { z } from 'zod';
import type { KubeClient } from '../../kube/client.ts';
import { historyOf } from '../../queue/inspect.ts';
import { pendingCausesOf, runningSince, standingsOf, tiesOf } from '../../queue/standing.ts';
import { promptly, surveyOf } from '../../queue/survey.ts';
import { messageOf } from '../../resource/errors.ts';
import { keyOf, type ObjectName, parseKey } from '../../resource/object.ts';
import type { Feed } from '../feed.ts';
import type { Gateway } from '../gateway.ts';
import { diagnosisOf, explained } from './explain.ts';
import { rowOf } from './objects.ts';
import { condition, type ObjectDetail, type Tie } from './schemas.ts';

const MAX_TIES = 200;
/** The history is still worth showing while the API server hangs. */
const CONDITIONS_MS = 2000;

const withConditions = z.object({ status: z.object({ conditions: z.array(z.unknown()) }) });

export async function detailOf(gateway: Gateway, kube: KubeClient, feed: Feed, key: string): Promise<ObjectDetail> {
  const { ledger } = feed;
  const [[survey, [standing], since, history, pending, ties], live] = await Promise.all([
    promptly(ledger.redis, () =>
      Promise.all([
        surveyOf(ledger),
        standingsOf(ledger, [key]),
        runningSince(ledger, key),
        historyOf(ledger, key),
        pendingCausesOf(ledger, key),
        tiesOf(ledger, key),
      ]),
    ),
    conditionsOf(kube, feed, key),
  ]);
  const row = rowOf(feed, key, standing!, survey.now);
  const { last } = row;
  const owner = feed.fingerprintOf(key)?.owner;
  const tieToRef = (ref: string): Tie => {
    const slash = ref.indexOf('/');
    return tieTo(gateway, ref.slice(0, slash), parseKey(ref.slice(slash + 1)));
  };
  const lists = ties.lists.map((list) => ({ ...list, namespace: list.namespace === '*' ? undefined : list.namespace }));
  const unfinished = last?.reason !== undefined && last.result !== 'done';
  return {
    ...row,
    ...live,
    now: survey.now,
    diagnosis: diagnosisOf(row, survey, since),
    message: unfinished ? live.conditions.find(({ reason }) => reason === last.reason)?.message : undefined,
    pending: pending.map(explained),
    runs: history.map((run) => ({ ...run, causes: run.causes.map(explained) })),
    omittedRuns: history.length > 1 ? Math.max(0, (last?.failures ?? 0) - history.length) : 0,
    owner: owner && tieTo(gateway, owner.kindId, owner),
    owns: ties.owns.slice(0, MAX_TIES).map(tieToRef),
    ownsCount: ties.owns.length,
    reads: [...ties.reads.slice(0, MAX_TIES).map(tieToRef), ...lists].slice(0, MAX_TIES),
    readsCount: ties.reads.length + lists.length,
  };
}

/** Messages are content, so they are read when asked for and kept nowhere. Nothing else of the object is passed on. */
async function conditionsOf(
  kube: KubeClient,
  { controller }: Feed,
  key: string,
): Promise<Pick<ObjectDetail, 'conditions' | 'conditionsProblem'>> {
  try {
    const guard = { signal: AbortSignal.timeout(CONDITIONS_MS) };
    const stored = await kube.with({ guard }).get(controller.resource, parseKey(key));
    const entries = withConditions.safeParse(stored).data?.status.conditions ?? [];
    return { conditions: entries.flatMap((entry) => condition.safeParse(entry).data ?? []) };
  } catch (error) {
    return { conditions: [], conditionsProblem: `The conditions cannot be read. ${messageOf(error)}` };
  }
}

function tieTo({ feeds, watches }: Gateway, kind: string, { name, namespace }: ObjectName): Tie {
  const watch = watches.find((one) => one.kind.id === kind && (!one.namespace || one.namespace === namespace));
  const place = { name, namespace: watch?.kind.scope === 'Cluster' ? undefined : namespace };
  const key = keyOf(place);
  const feed = feeds.find((one) => one.controller.resource.id === kind && one.fingerprintOf(key));
  const absent = watch?.basis === 'list' && !watch.objects.has(key);
  return { kind, ...place, absent: absent || undefined, controller: feed?.controller.name };
}
