import { FIGHT_CALM_MS, type ObjectState, type RunResult } from '../../../queue/records.ts';
import type { WorkQueue } from '../../../queue/work-queue.ts';
import { parseKey } from '../../../model/resource/object.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { ObjectList, ObjectQuery, ObjectRow } from './schemas.ts';

/** Names come from the gateway's own watches, so Redis is asked about little more than the page that is shown. */
export async function listObjects(
  handlers: readonly EventHandler[],
  query: ObjectQuery,
  now: number,
): Promise<ObjectList> {
  const matches = await Promise.all(handlers.map((handler) => matchesOf(handler, query, now)));
  const groups = [...matches.map(([failing]) => failing), ...matches.map(([, others]) => others)];
  let total = 0;
  const pages = groups.map(async ({ handler, keys }) => {
    const from = query.offset - total;
    total += keys.length;
    const [start, end] = [Math.max(0, from), Math.min(keys.length, from + query.limit)];
    const shown = start < end ? keys.sort().slice(start, end) : [];
    return Promise.all(shown.map(async (key) => rowOf(handler, key, await handler.queue.inspect.stateOf(key), now)));
  });
  return { now, total, objects: (await Promise.all(pages)).flat() };
}

export function rowOf(
  handler: EventHandler,
  key: string,
  { runningSince, queued, timerAt, last }: ObjectState,
  now: number,
): ObjectRow {
  const running = runningSince !== undefined;
  const nextRunAt = queued ? now : timerAt;
  const states = [
    ['paused', handler.fingerprintOf(key)?.paused],
    ['failing', last?.result === 'failed' || last?.result === 'stalled'],
    ['running', running],
    ['waiting', nextRunAt !== undefined && nextRunAt <= now],
    ['scheduled', nextRunAt !== undefined],
  ] as const;
  const state = states.find(([, holds]) => holds)?.[0] ?? 'idle';
  const contested = last?.fight?.backingOff && now < last.fight.quietFrom + FIGHT_CALM_MS ? last.fight : undefined;
  const { name: controller, resource } = handler.controller;
  return { controller, kind: resource.id, ...parseKey(key), state, running, nextRunAt, contested, last };
}

interface Group {
  handler: EventHandler;
  keys: string[];
}

async function matchesOf(
  handler: EventHandler,
  query: ObjectQuery,
  now: number,
): Promise<[failing: Group, others: Group]> {
  const { queue } = handler;
  const { state, result, namespace, name } = query;
  const search = query.search?.trim().toLowerCase();
  const [failing, inState, withResult] = await Promise.all([
    queue.inspect.keysThatAre('failing', now),
    state && state !== 'paused' ? queue.inspect.keysThatAre(state, now) : undefined,
    result && keysEndingIn(queue, result),
  ]);
  const groups: [Group, Group] = [
    { handler, keys: [] },
    { handler, keys: [] },
  ];
  for (const reflector of handler.primaryReflectors) {
    for (const [key, { paused }] of reflector.objects) {
      const excluded =
        (state === 'paused' && !paused) ||
        inState?.has(key) === false ||
        withResult?.has(key) === false ||
        (search && !key.toLowerCase().includes(search)) ||
        (namespace && parseKey(key).namespace !== namespace) ||
        (name && parseKey(key).name !== name);
      if (!excluded) groups[failing.has(key) ? 0 : 1].keys.push(key);
    }
  }
  return groups;
}

async function keysEndingIn(queue: WorkQueue, result: RunResult): Promise<Set<string>> {
  const keys = new Set<string>();
  for await (const page of queue.inspect.results())
    for (const [key, last] of page) if (last.result === result) keys.add(key);
  return keys;
}
