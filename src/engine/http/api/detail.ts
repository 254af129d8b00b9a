import type { KubeClient } from '../../../kube/client.ts';
import { parseListTopic } from '../../../queue/topics.ts';
import { parseRef } from '../../../model/resource/kind.ts';
import { keyOf, type ObjectName, parseKey } from '../../../model/resource/object.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { diagnosisOf, explained } from './explain.ts';
import { liveOf, messageFor } from './live.ts';
import { hasFailed, rowOf } from './objects.ts';
import type { ObjectDetail, Link } from './schemas.ts';
import { fromRedis } from './sources.ts';

const MAX_LINKS = 200;

export async function detailOf(
  gateway: Gateway,
  kube: KubeClient,
  handler: EventHandler,
  key: string,
): Promise<ObjectDetail> {
  const { redis, inspect } = handler.queue;
  const [queue, live] = await Promise.all([
    fromRedis(redis, () =>
      Promise.all([inspect.status(), inspect.recordOf(key), inspect.historyOf(key), inspect.causesOf(key)]),
    ),
    liveOf(kube, handler.controller.resource, parseKey(key)),
  ]);
  const [status, record, history = [], pending = []] = queue.value ?? [];
  const now = status?.now ?? Date.now();
  const row = rowOf(handler, key, record, now);
  const { last } = row;
  const owner = handler.fingerprintOf(key)?.owner;
  const linkToRef = (ref: string): Link => {
    const named = parseRef(ref);
    return linkTo(gateway, named.kindId, parseKey(named.key));
  };
  const owns = [...(record?.observed.children.keys() ?? [])].toSorted();
  const topics = [...(record?.observed.topics.keys() ?? [])].toSorted();
  const reads = topics.filter((topic) => !parseListTopic(topic));
  const lists = topics
    .flatMap((topic) => parseListTopic(topic) ?? [])
    .map(({ kind, namespace, tokens }) => ({ kind, namespace, selective: tokens.length > 0 }));
  const failuresShown = history.filter((run) => hasFailed(run) && run.startedAt >= (last?.failingSince ?? 0)).length;
  return {
    ...row,
    ...live,
    now,
    queueProblem: queue.problem,
    diagnosis: diagnosisOf(row, { now, ...live }, status, record?.runningSince),
    message: last?.result === 'done' ? undefined : messageFor(last?.reason, live),
    pending: pending.map(explained),
    runs: history.map((run) => ({ ...run, causes: run.causes.map(explained) })),
    omittedRuns: history.length > 1 ? Math.max(0, (last?.failures ?? 0) - failuresShown) : 0,
    owner: owner && linkTo(gateway, owner.kindId, owner),
    owns: owns.slice(0, MAX_LINKS).map(linkToRef),
    ownsCount: owns.length,
    reads: [...reads.slice(0, MAX_LINKS).map(linkToRef), ...lists].slice(0, MAX_LINKS),
    readsCount: reads.length + lists.length,
  };
}

function linkTo({ handlers, reflectors }: Gateway, kind: string, { name, namespace }: ObjectName): Link {
  const reflector = reflectors.find((one) => one.kind.id === kind && one.covers(namespace));
  const place = { name, namespace: reflector?.kind.scope === 'Cluster' ? undefined : namespace };
  const key = keyOf(place);
  const handler = handlers.find((one) => one.controller.resource.id === kind && one.fingerprintOf(key));
  const absent = reflector?.basis === 'list' && !reflector.objects.has(key);
  return { kind, ...place, absent: absent || undefined, controller: handler?.controller.name };
}
