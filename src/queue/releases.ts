// Which code may run (G14). A version is a hash, and has no order of its own. Where a deployer numbers its releases,
// that number gives the order. Elsewhere a version is newer if it arrived later, and only a command goes back.
import { isDeepStrictEqual } from 'node:util';
import { decodeReleases } from './codec.ts';
import type { Member, Release, Releases } from './records.ts';
import type { WorkQueue } from './work-queue.ts';

/** A worker that is older than this many releases is not expected to come back. */
const RETIRED_KEPT = 32;

function isSame(one: Release, other: Release): boolean {
  return one.version === other.version && (!one.order || isDeepStrictEqual(one.order, other.order));
}

/** Whether the record shows that `release` came before its current one. */
function isOlder(release: Release, { current, retired }: Releases): boolean {
  const [theirs, ours] = [release.order, current.order];
  const numbered = theirs && ours && theirs.deployment === ours.deployment && theirs.revision !== ours.revision;
  return numbered ? theirs.revision < ours.revision : retired.some((other) => isSame(release, other));
}

function withRetired(record: Releases, more: readonly Release[]): Releases {
  const all = [record.current, ...more, ...record.retired];
  const distinct = all.filter(
    (release, index) => all.findIndex((other) => isDeepStrictEqual(other, release)) === index,
  );
  return { ...record, retired: distinct.slice(1, RETIRED_KEPT + 1) };
}

/** The record once `release` has been made current, whatever its age. */
export function withCurrent(record: Releases | undefined, release: Release, now: number): Releases {
  const since = Math.max(now, (record?.since ?? 0) + 1);
  return withRetired({ current: release, since, retired: record?.retired ?? [] }, record ? [record.current] : []);
}

/** The record once a worker of `release` has arrived. */
export function afterArrival(record: Releases | undefined, release: Release, now: number): Releases {
  const known = record && (isSame(release, record.current) || isOlder(release, record));
  return known ? record : withCurrent(record, release, now);
}

/** The workers that may start runs. Until a version is on record as current, none has been replaced. */
export function currentWorkers(members: readonly Member[], current: string | undefined): Member[] {
  return members.filter(({ role, version }) => role === 'worker' && version === (current ?? version));
}

/** Joins what Redis holds with what a process remembers, which differ after Redis has lost data. */
export function merged(stored: Releases | undefined, remembered: Releases | undefined): Releases | undefined {
  if (!stored || !remembered) return stored ?? remembered;
  const [storedIsOlder, rememberedIsOlder] = [isOlder(stored.current, remembered), isOlder(remembered.current, stored)];
  // Around a rollback each calls the other older, and then the later decision stands.
  const restores = storedIsOlder === rememberedIsOlder ? remembered.since > stored.since : storedIsOlder;
  const [winner, loser] = restores ? [remembered, stored] : [stored, remembered];
  const known = [winner.current, ...winner.retired];
  const missing = [loser.current, ...loser.retired].filter(
    (one) => !known.some((other) => isDeepStrictEqual(one, other)),
  );
  if (missing.length === 0) return winner;
  return { ...winner, retired: [...winner.retired, ...missing].slice(0, RETIRED_KEPT) };
}

/** Every gateway and worker remembers the record of releases, and puts it back if Redis loses it. */
export class ReleaseTracker {
  record: Releases | undefined;
  readonly #queue: WorkQueue;

  constructor(queue: WorkQueue) {
    this.#queue = queue;
  }

  /** `stored` is from a heartbeat. A worker also gives its own release. */
  async sync(stored: string | undefined, own?: Release): Promise<void> {
    this.record = await updateReleases(this.#queue, stored, (record, now) => {
      const joined = merged(record, this.record);
      return own ? afterArrival(joined, own, now) : joined;
    });
  }
}

/** Stores what `change` makes of the record, starting again if somebody else has changed it meanwhile. */
async function updateReleases(
  queue: WorkQueue,
  stored: string | undefined,
  change: (record: Releases | undefined, now: number) => Releases | undefined,
): Promise<Releases | undefined> {
  const record = decodeReleases(stored ?? null);
  const next = change(record, queue.now);
  if (!next || JSON.stringify(next) === stored) return record;
  const result = await queue.setReleases(stored, next);
  return result === JSON.stringify(next) ? next : updateReleases(queue, result, change);
}

/** Makes an earlier version current: the one that starts with `to`, or the latest with a live worker, or else the last. */
export async function rollBack(
  queue: WorkQueue,
  to: string | undefined,
): Promise<{ from: string; to: string } | undefined> {
  const { releases, members } = await queue.inspect.status();
  if (!releases) return undefined;
  const from = releases.current.version;
  const earlier = releases.retired.filter(({ version }) => version !== from && version.startsWith(to ?? ''));
  const isAlive = ({ version }: Release): boolean =>
    members.some((one) => one.role === 'worker' && one.version === version);
  const version = (earlier.find(isAlive) ?? earlier[0])?.version;
  if (!version) return undefined;
  // Without its number, which would still make it older than what it replaces.
  await updateReleases(queue, JSON.stringify(releases), (record, now) => withCurrent(record, { version }, now));
  return { from, to: version };
}
