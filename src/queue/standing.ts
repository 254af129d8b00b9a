import { LANES } from './keys.ts';
import type { Ledger } from './ledger.ts';
import { type Cause, memoryFields, type RunResult, type Summary } from './records.ts';

/** Where an object is in the queue, and how its last run ended. */
export interface Standing {
  running: boolean;
  /** In a lane. A timer that is due does not count here. */
  queued: boolean;
  timerAt: number | undefined;
  last: Summary | undefined;
}

/** What wakes an object, beside itself. */
export interface Ties {
  /** Refs. */
  owns: string[];
  reads: string[];
  /** `namespace` is `*` for all. The selector itself is not kept. */
  lists: { kind: string; namespace: string; selective: boolean }[];
}

export async function standingsOf({ redis: { client }, base }: Ledger, keys: string[]): Promise<Standing[]> {
  if (keys.length === 0) return [];
  const [results, holders, timers, ...lanes] = await Promise.all([
    client.hmget(`${base}results`, ...keys),
    client.hmget(`${base}running`, ...keys),
    client.zmscore(`${base}timers`, keys),
    ...LANES.map((lane) => client.zmscore(base + lane, keys)),
  ]);
  return keys.map((_, index) => ({
    running: holders[index] !== null,
    queued: lanes.some((lane) => lane[index] !== null),
    timerAt: timers[index] === null ? undefined : Number(timers[index]),
    last: results[index] ? (JSON.parse(results[index]) as Summary) : undefined,
  }));
}

/** The keys behind each of the numbers in `countsOf`. */
export async function keysThatAre(
  { redis: { client }, base }: Ledger,
  state: 'waiting' | 'running' | 'scheduled' | 'failing',
  now: number,
): Promise<string[]> {
  if (state === 'failing') return client.smembers(`${base}failing`);
  if (state === 'running') return client.hkeys(`${base}running`);
  if (state === 'scheduled') return client.zrangebyscore(`${base}timers`, `(${now}`, '+inf');
  const lanes = LANES.map((lane) => client.zrangebyscore(base + lane, '-inf', '+inf'));
  return (await Promise.all([...lanes, client.zrangebyscore(`${base}timers`, '-inf', now)])).flat();
}

export async function keysEndingIn({ redis, base }: Ledger, result: RunResult): Promise<string[]> {
  const keys: string[] = [];
  for await (const page of redis.client.hscanStream(`${base}results`, { count: 2000 }) as AsyncIterable<string[]>) {
    for (let index = 0; index < page.length; index += 2) {
      if ((JSON.parse(page[index + 1]!) as Summary).result === result) keys.push(page[index]!);
    }
  }
  return keys;
}

/** What has asked for the object's next run. */
export async function pendingCausesOf({ redis, base }: Ledger, key: string): Promise<Cause[]> {
  return (await redis.client.hvals(`${base}causes:${key}`)).map((cause) => JSON.parse(cause) as Cause);
}

/** When the run that is under way began. */
export async function runningSince({ redis, base }: Ledger, key: string): Promise<number | undefined> {
  const job = (await redis.client.hget(`${base}running`, key))?.split(' ')[0];
  const taken = job && (await redis.client.hget(`${base}taken`, job));
  return taken ? Number(taken.split(' ')[1]) : undefined;
}

export async function tiesOf({ redis, base }: Ledger, key: string): Promise<Ties> {
  const { child, subscription } = memoryFields;
  const ties: Ties = { owns: [], reads: [], lists: [] };
  for (const field of (await redis.client.hkeys(`${base}object:${key}`)).toSorted()) {
    if (field.startsWith(child)) ties.owns.push(field.slice(child.length));
    if (!field.startsWith(subscription)) continue;
    const topic = field.slice(subscription.length, field.indexOf('%'));
    const [kind, namespace, label] = topic.split('@');
    // A name may hold an `@`, and the topic of a list never holds a slash.
    if (topic.includes('/')) ties.reads.push(topic);
    else ties.lists.push({ kind: kind!, namespace: namespace!, selective: Boolean(label) });
  }
  return ties;
}
