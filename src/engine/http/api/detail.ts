import { z } from 'zod';
import type { KubeClient } from '../../../kube/client.ts';
import { parseListTopic } from '../../../queue/topics.ts';
import { messageOf } from '../../../model/resource/errors.ts';
import { parseRef } from '../../../model/resource/kind.ts';
import { keyOf, type ObjectName, parseKey } from '../../../model/resource/object.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { diagnosisOf, explained } from './explain.ts';
import { rowOf } from './objects.ts';
import { condition, type ObjectDetail, type Link } from './schemas.ts';

const MAX_LINKS = 200;
/** The history is still worth showing while the API server hangs. */
const CONDITIONS_MS = 2000;

const withConditions = z.object({ status: z.object({ conditions: z.array(z.unknown()) }) });

export async function detailOf(
  gateway: Gateway,
  kube: KubeClient,
  handler: EventHandler,
  key: string,
): Promise<ObjectDetail> {
  const { redis, inspect } = handler.queue;
  const [[status, record, history, pending], live] = await Promise.all([
    redis.promptly(() =>
      Promise.all([inspect.status(), inspect.recordOf(key), inspect.historyOf(key), inspect.causesOf(key)]),
    ),
    conditionsOf(kube, handler, key),
  ]);
  const row = rowOf(handler, key, record, status.now);
  const { last } = row;
  const owner = handler.fingerprintOf(key)?.owner;
  const linkToRef = (ref: string): Link => {
    const named = parseRef(ref);
    return linkTo(gateway, named.kindId, parseKey(named.key));
  };
  const owns = [...record.observed.children.keys()].toSorted();
  const topics = [...record.observed.topics.keys()].toSorted();
  const reads = topics.filter((topic) => !parseListTopic(topic));
  const lists = topics
    .flatMap((topic) => parseListTopic(topic) ?? [])
    .map(({ kind, namespace, tokens }) => ({ kind, namespace, selective: tokens.length > 0 }));
  const unfinished = last?.reason !== undefined && last.result !== 'done';
  return {
    ...row,
    ...live,
    now: status.now,
    diagnosis: diagnosisOf(row, status, record.runningSince),
    message: unfinished ? live.conditions.find(({ reason }) => reason === last.reason)?.message : undefined,
    pending: pending.map(explained),
    runs: history.map((run) => ({ ...run, causes: run.causes.map(explained) })),
    omittedRuns: history.length > 1 ? Math.max(0, (last?.failures ?? 0) - history.length) : 0,
    owner: owner && linkTo(gateway, owner.kindId, owner),
    owns: owns.slice(0, MAX_LINKS).map(linkToRef),
    ownsCount: owns.length,
    reads: [...reads.slice(0, MAX_LINKS).map(linkToRef), ...lists].slice(0, MAX_LINKS),
    readsCount: reads.length + lists.length,
  };
}

/** Messages are content, so they are read when asked for and kept nowhere. Nothing else of the object is passed on. */
async function conditionsOf(
  kube: KubeClient,
  { controller }: EventHandler,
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

function linkTo({ handlers, reflectors }: Gateway, kind: string, { name, namespace }: ObjectName): Link {
  const reflector = reflectors.find((one) => one.kind.id === kind && one.covers(namespace));
  const place = { name, namespace: reflector?.kind.scope === 'Cluster' ? undefined : namespace };
  const key = keyOf(place);
  const handler = handlers.find((one) => one.controller.resource.id === kind && one.fingerprintOf(key));
  const absent = reflector?.basis === 'list' && !reflector.objects.has(key);
  return { kind, ...place, absent: absent || undefined, controller: handler?.controller.name };
}
