// Which of a controller's objects a list holds, or a retry runs.
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Fingerprint } from '../../gateway/fingerprint.ts';
import { type LastRun, lastRunsOf } from './last-runs.ts';
import { fightOf, hasFailed } from './row.ts';
import type { ObjectFilter, ObjectQuery } from './schemas.ts';
import { busyTest, keysThatAre, readKeys } from './state-keys.ts';

type Query = ObjectFilter & Pick<ObjectQuery, 'state'>;
type Test = (key: string, fingerprint?: Fingerprint) => boolean;

export function needsRedis({ state, result, reason }: Query): boolean {
  return Boolean(result || reason || (state && state !== 'paused' && state !== 'deleting'));
}

export async function matchesOf(
  handler: EventHandler,
  query: Query,
  now: number,
  hasRedis: boolean,
): Promise<{ failing: string[]; others: string[] }> {
  const [failing, isInState, ranSo] = await Promise.all([
    hasRedis ? keysThatAre(handler.queue, 'failing') : new Set<string>(),
    stateTest(handler, query, now),
    lastRunTest(handler, query),
  ]);
  const isNamedSo = nameTest(query);
  const passes: Test = (key, fingerprint) => isNamedSo(key) && ranSo(key) && isInState(key, fingerprint);
  const matches = { failing: [] as string[], others: [] as string[] };
  // An object whose cleanup fails may have vanished or left the selection, so these do not come from the watches.
  const asksWatch = query.state === 'paused' || query.state === 'deleting';
  for (const key of failing) {
    if (passes(key, asksWatch ? handler.fingerprintOf(key) : undefined)) matches.failing.push(key);
  }
  for (const { objects } of query.state === 'failing' ? [] : handler.primaryReflectors) {
    objects.forEach((fingerprint, key) => passes(key, fingerprint) && !failing.has(key) && matches.others.push(key));
  }
  return matches;
}

/** What a retry runs, as of this moment. */
export async function failingKeys(handler: EventHandler, filter: ObjectFilter): Promise<string[]> {
  const [failing, ranSo] = await Promise.all([readKeys(handler.queue, 'failing'), lastRunTest(handler, filter)]);
  const isNamedSo = nameTest(filter);
  return [...failing].filter((key) => isNamedSo(key) && ranSo(key));
}

/** The timer of an object that fails is a retry, and one that is due has not waited for its timer. */
export function isScheduled(key: string, last: LastRun | undefined, isBusy: (key: string) => boolean): boolean {
  return last !== undefined && last.hasTimer && !hasFailed(last) && !isBusy(key);
}

async function stateTest(handler: EventHandler, { state }: Query, now: number): Promise<Test> {
  const { queue } = handler;
  switch (state) {
    case 'paused':
      return (_key, fingerprint) => fingerprint?.paused === true;
    case 'deleting':
      return (_key, fingerprint) => fingerprint?.deletionTimestamp !== undefined;
    case 'running':
    case 'waiting': {
      const keys = await keysThatAre(queue, state);
      return (key) => keys.has(key);
    }
    case 'contested': {
      const runs = await lastRunsOf(handler);
      return (key) => fightOf(runs.get(key) ?? {}, now) !== undefined;
    }
    case 'scheduled':
    case 'idle': {
      const [runs, isBusy] = await Promise.all([lastRunsOf(handler), busyTest(queue)]);
      if (state === 'scheduled') return (key) => isScheduled(key, runs.get(key), isBusy);
      // Those that fail come with no fingerprint.
      return (key, fingerprint) =>
        !!fingerprint &&
        !fingerprint.paused &&
        !fingerprint.deletionTimestamp &&
        !runs.get(key)?.hasTimer &&
        !isBusy(key);
    }
    default:
      return () => true;
  }
}

async function lastRunTest(handler: EventHandler, { result, reason }: Query): Promise<Test> {
  if (!result && !reason) return () => true;
  const runs = await lastRunsOf(handler);
  return (key) => {
    const last = runs.get(key);
    return (!result || last?.result === result) && (!reason || last?.reason === reason);
  };
}

function nameTest({ search = '', namespace, name }: Query): Test {
  const [part, start, end] = [search.trim().toLowerCase(), `${namespace}/`, `/${name}`];
  return (key) =>
    (!part || key.toLowerCase().includes(part)) &&
    (!namespace || key.startsWith(start)) &&
    (!name || key === name || key.endsWith(end));
}
