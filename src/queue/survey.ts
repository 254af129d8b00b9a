import { setTimeout } from 'node:timers/promises';
import type { RedisConnection } from './connection.ts';
import { type Counts, countsOf } from './inspect.ts';
import type { Ledger } from './ledger.ts';
import type { Member } from './records.ts';
import { MEMBER_TTL_MS } from './script/members.ts';

export interface Survey extends Counts {
  /** By Redis's clock, as are all times in the queue. */
  now: number;
  paused: boolean;
  /** Objects that need a worker now: due or running. Those of a paused controller are not due. */
  demand: number;
  members: Required<Member>[];
}

export class RedisAwayError extends Error {}

const PATIENCE_MS = 3000;

/** Commands wait for Redis for as long as it takes, which somebody who is looking cannot. */
export async function promptly<T>(redis: RedisConnection, use: () => Promise<T>): Promise<T> {
  const away = (): RedisAwayError => new RedisAwayError(`Redis cannot be used: ${redis.problem ?? 'it is silent'}.`);
  if (redis.client.status !== 'ready') throw away();
  const answered = new AbortController();
  const patience = setTimeout(PATIENCE_MS, undefined, answered).then(() => Promise.reject(away()));
  try {
    return await Promise.race([use(), patience]);
  } finally {
    answered.abort();
  }
}

/** One controller's queue as a whole, in time that does not grow with its objects. */
export async function surveyOf(ledger: Ledger): Promise<Survey> {
  const { redis, base } = ledger;
  const [counts, now, paused, entries] = await Promise.all([
    countsOf(ledger),
    clockOf(redis),
    redis.client.exists(`${base}paused`),
    redis.client.hgetall(`${base}members`),
  ]);
  const members = Object.entries(entries).flatMap(([field, value]) => {
    const [role, id] = field.split(' ') as [Member['role'], string];
    const [seenAt, version, ...detail] = value.split(' ');
    const alive = now - Number(seenAt) <= MEMBER_TTL_MS;
    return alive ? [{ id, role, version: version!, detail: JSON.parse(detail.join(' ')) as object }] : [];
  });
  return { ...counts, now, paused: paused === 1, demand: counts.running + (paused ? 0 : counts.waiting), members };
}

export async function clockOf({ client }: RedisConnection): Promise<number> {
  const [seconds, microseconds] = await client.time();
  return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
}
