import type { KubeClient } from '../../../kube/client.ts';
import type { Cause } from '../../../queue/records.ts';
import { parseListTopic } from '../../../queue/topics.ts';
import { parseRef } from '../../../model/resource/kind.ts';
import { keyOf, type ObjectName, parseKey } from '../../../model/resource/object.ts';
import { CHILDREN_FINALIZER } from '../../../model/resource/ownership.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { eventsOf } from './events.ts';
import { diagnosisOf, explained } from './explain.ts';
import { liveOf, messageFor } from './live.ts';
import { hasFailed, rowOf } from './row.ts';
import type { CauseView, ObjectDetail, Link } from './schemas.ts';
import { fromRedis } from './sources.ts';

const MAX_LINKS = 200;
const MAX_EVENTS = 20;

export async function detailOf(
  gateway: Gateway,
  kube: KubeClient,
  handler: EventHandler,
  key: string,
): Promise<ObjectDetail> {
  const { redis, inspect } = handler.queue;
  const { resource } = handler.controller;
  const reading = liveOf(kube, resource, parseKey(key));
  const queue = await fromRedis(redis, () =>
    Promise.all([inspect.status(), inspect.recordOf(key), inspect.historyOf(key), inspect.causesOf(key)]),
  );
  const [status, record, history = [], pending = []] = queue.value ?? [];
  const { owner, uid = record?.last?.uid } = handler.fingerprintOf(key) ?? {};
  const [live, { events, eventsProblem }] = await Promise.all([
    reading,
    eventsOf(kube, { ...parseKey(key), uid }, record?.last?.at),
  ]);
  const now = status?.now ?? Date.now();
  const row = rowOf(handler, key, record, now);
  const { last } = row;
  const explain = (cause: Cause): CauseView => {
    const kindId = cause.ref && parseRef(cause.ref).kindId;
    return explained(
      cause,
      handler.reflectors.some(({ kind }) => kind.id === kindId && kind.selector),
    );
  };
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
    diagnosis: diagnosisOf(row, {
      ...live,
      now,
      status,
      runningSince: record?.runningSince,
      isSelected: !!resource.selector,
      refusesWork: !!redis.problem,
      ownFinalizers: finalizersFor(gateway, resource.id),
    }),
    message:
      record?.last && last?.result !== 'done'
        ? messageFor(handler.controller, record.last, live.conditions, events)
        : undefined,
    events: events.slice(0, MAX_EVENTS),
    eventsCount: events.length,
    eventsProblem,
    pending: pending.map(explain),
    runs: history.map((run) => ({ ...run, causes: run.causes.map(explain) })),
    omittedRuns: history.length > 1 ? Math.max(0, (last?.failures ?? 0) - failuresShown) : 0,
    owner: owner && linkTo(gateway, owner.kindId, owner),
    owns: owns.slice(0, MAX_LINKS).map(linkToRef),
    ownsCount: owns.length,
    reads: [...reads.slice(0, MAX_LINKS).map(linkToRef), ...lists].slice(0, MAX_LINKS),
    readsCount: reads.length + lists.length,
  };
}

/** The annotation pauses an object for every controller of its kind. */
function finalizersFor({ handlers }: Gateway, kind: string): string[] {
  const ofKind = handlers.filter(({ controller }) => controller.resource.id === kind);
  return [CHILDREN_FINALIZER, ...ofKind.map(({ controller }) => controller.finalizer)];
}

function linkTo({ handlers, reflectors }: Gateway, kind: string, { name, namespace }: ObjectName): Link {
  const covering = reflectors.filter((one) => one.kind.id === kind && one.covers(namespace));
  const place = { name, namespace: covering[0]?.kind.scope === 'Cluster' ? undefined : namespace };
  const key = keyOf(place);
  const handler = handlers.find((one) => one.controller.resource.id === kind && one.fingerprintOf(key));
  // An object that is not in a selection may be outside it.
  const whole = covering.find((one) => !one.kind.selector && one.state.phase === 'watching');
  const absent = whole && !whole.objects.has(key);
  return { kind, ...place, absent: absent || undefined, controller: handler?.controller.name };
}
