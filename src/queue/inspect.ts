import { LANES } from './keys.ts';
import type { Ledger } from './ledger.ts';
import type { RunRecord } from './records.ts';

export interface Counts {
  /** Objects that should start now, timers that have come due included. */
  waiting: number;
  running: number;
  /** Timers that are not due yet. */
  scheduled: number;
  failing: number;
}

const countsScript = /* lua */ `
local base = KEYS[1]
local time = redis.call('TIME')
local due = redis.call('ZCOUNT', base .. 'timers', '-inf', time[1] * 1000 + math.floor(time[2] / 1000))
local function size(lane) return redis.call('ZCARD', base .. lane) end
return {
  size('changes') + size('backlog') + due,
  redis.call('HLEN', base .. 'running'),
  size('timers') - due,
  redis.call('SCARD', base .. 'failing'),
}`;

export async function countsOf({ redis, base }: Ledger): Promise<Counts> {
  const [waiting, running, scheduled, failing] = (await redis.client.eval(countsScript, 1, base)) as [
    number,
    number,
    number,
    number,
  ];
  return { waiting, running, scheduled, failing };
}

/** An object's recent runs, newest first. */
export async function historyOf({ redis, base }: Ledger, key: string): Promise<RunRecord[]> {
  const entries = await redis.client.lrange(`${base}history:${key}`, 0, -1);
  return entries.map((entry) => JSON.parse(entry) as RunRecord);
}

/** When the object's timer is due, in milliseconds since 1970. */
export async function timerOf({ redis, base }: Ledger, key: string): Promise<number | undefined> {
  const score = await redis.client.zscore(`${base}timers`, key);
  return score === null ? undefined : Number(score);
}

/** Whether a run of the object is queued or under way. */
export async function isActive({ redis, base }: Ledger, key: string): Promise<boolean> {
  const places = redis.client.multi().hget(`${base}running`, key);
  for (const lane of LANES) places.zscore(`${base}${lane}`, key);
  return ((await places.exec()) ?? []).some(([, place]) => place !== null);
}
