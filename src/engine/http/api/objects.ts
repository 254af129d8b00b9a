import { FIGHT_CALM_MS, type Fight, type ObjectState, type Summary } from '../../../queue/records.ts';
import type { WorkQueue } from '../../../queue/work-queue.ts';
import type { RedisConnection } from '../../../queue/connection.ts';
import { parseKey } from '../../../model/resource/object.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Fingerprint } from '../../gateway/fingerprint.ts';
import type { ObjectFilter, ObjectList, ObjectQuery, ObjectRow } from './schemas.ts';
import { fromRedis, hasListed, Refusal } from './sources.ts';

const ACTIVE = ['running', 'waiting', 'scheduled'] as const;

/** Names come from the gateway's own watches, so they can be searched without Redis. */
export async function listObjects(
  redis: RedisConnection,
  handlers: readonly EventHandler[],
  query: ObjectQuery,
): Promise<ObjectList> {
  const unlisted = handlers.filter((handler) => !hasListed(handler)).map(({ controller }) => controller.name);
  const { value, problem } = await fromRedis(redis, async () => pageOf(handlers, query, await redis.now(), true));
  const { state, result, reason } = query;
  if (problem && (result || reason || (state && state !== 'paused' && state !== 'deleting')))
    throw new Refusal(503, problem);
  const page = value ?? (await pageOf(handlers, query, Date.now(), false));
  return { ...page, unlisted: unlisted.length > 0 ? unlisted : undefined };
}

/** Redis is asked about little more than the page that is shown. */
async function pageOf(
  handlers: readonly EventHandler[],
  query: ObjectQuery,
  now: number,
  hasRedis: boolean,
): Promise<ObjectList> {
  const matches = await Promise.all(handlers.map((handler) => matchesOf(handler, query, now, hasRedis)));
  const groups = [...matches.map(([failing]) => failing), ...matches.map(([, others]) => others)];
  let total = 0;
  const pages = groups.map(async ({ handler, keys }) => {
    const from = query.offset - total;
    total += keys.length;
    const [start, end] = [Math.max(0, from), Math.min(keys.length, from + query.limit)];
    const shown = start < end ? keys.sort().slice(start, end) : [];
    return Promise.all(
      shown.map(async (key) =>
        rowOf(handler, key, hasRedis ? await handler.queue.inspect.stateOf(key) : undefined, now),
      ),
    );
  });
  return { now, total, objects: (await Promise.all(pages)).flat() };
}

export function rowOf(handler: EventHandler, key: string, inQueue: ObjectState | undefined, now: number): ObjectRow {
  const { runningSince, queued, timerAt, last } = inQueue ?? {};
  const { paused, deletionTimestamp } = handler.fingerprintOf(key) ?? {};
  const deletingSince = deletionTimestamp ? Date.parse(deletionTimestamp) : undefined;
  const running = runningSince !== undefined;
  const nextRunAt = queued ? now : timerAt;
  const states = [
    ['paused', paused],
    ['unknown', !inQueue],
    ['failing', last && hasFailed(last)],
    ['running', running],
    ['waiting', nextRunAt !== undefined && nextRunAt <= now],
    ['scheduled', nextRunAt !== undefined],
    ['deleting', deletionTimestamp],
  ] as const;
  const state = states.find(([, holds]) => holds)?.[0] ?? 'idle';
  const contested = last && fightOf(last, now);
  const { name: controller, resource } = handler.controller;
  return { controller, kind: resource.id, ...parseKey(key), state, deletingSince, running, nextRunAt, contested, last };
}

export function hasFailed({ result }: Pick<Summary, 'result'>): boolean {
  return result === 'failed' || result === 'stalled';
}

/** The fight that the object is backing off from. */
export function fightOf({ fight }: Summary, now: number): Fight | undefined {
  return fight?.backingOff && now < fight.quietFrom + FIGHT_CALM_MS ? fight : undefined;
}

/** An object that has vanished before its cleanup can fail too, so these do not come from the watches. */
export async function failingKeys({ queue }: EventHandler, filter: ObjectFilter): Promise<string[]> {
  const [failing, passes] = await Promise.all([queue.inspect.keysThatAre('failing', 0), testOf(queue, filter, 0)]);
  return [...failing].filter(passes);
}

interface Group {
  handler: EventHandler;
  keys: string[];
}

async function matchesOf(
  handler: EventHandler,
  query: ObjectQuery,
  now: number,
  hasRedis: boolean,
): Promise<[failing: Group, others: Group]> {
  const { queue } = handler;
  const { state } = query;
  const keysThatAre = (name: (typeof ACTIVE)[number] | 'failing'): Promise<Set<string>> =>
    queue.inspect.keysThatAre(name, now);
  const [failing, active, passes] = await Promise.all([
    hasRedis ? keysThatAre('failing') : new Set<string>(),
    Promise.all(ACTIVE.filter((name) => state === name || state === 'idle').map(keysThatAre)),
    testOf(queue, query, now),
  ]);
  const isInState = (key: string, { paused, deletionTimestamp }: Fingerprint): boolean => {
    switch (state) {
      case 'paused':
        return paused;
      case 'deleting':
        return deletionTimestamp !== undefined;
      case 'failing':
        return failing.has(key);
      case 'running':
      case 'waiting':
        return active[0]!.has(key);
      case 'scheduled':
        return active[0]!.has(key) && !failing.has(key);
      case 'idle':
        return !paused && !deletionTimestamp && !failing.has(key) && !active.some((keys) => keys.has(key));
      default:
        return true;
    }
  };
  const groups: [Group, Group] = [
    { handler, keys: [] },
    { handler, keys: [] },
  ];
  for (const reflector of handler.primaryReflectors) {
    for (const [key, fingerprint] of reflector.objects) {
      if (isInState(key, fingerprint) && passes(key)) groups[failing.has(key) ? 0 : 1].keys.push(key);
    }
  }
  return groups;
}

/** Whether a key passes the filters on names and on the last run. */
async function testOf(
  queue: WorkQueue,
  filter: ObjectFilter & Pick<ObjectQuery, 'state'>,
  now: number,
): Promise<(key: string) => boolean> {
  const { namespace, name, result, reason, state } = filter;
  const search = filter.search?.trim().toLowerCase();
  const byLastRun = result || reason || state === 'contested' ? new Set<string>() : undefined;
  for await (const page of byLastRun ? queue.inspect.results() : []) {
    for (const [key, last] of page) {
      const fits = (!result || last.result === result) && (!reason || last.reason === reason);
      if (fits && (state !== 'contested' || fightOf(last, now))) byLastRun!.add(key);
    }
  }
  return (key) =>
    byLastRun?.has(key) !== false &&
    (!search || key.toLowerCase().includes(search)) &&
    (!namespace || parseKey(key).namespace === namespace) &&
    (!name || parseKey(key).name === name);
}
