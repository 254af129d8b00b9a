import { Batcher } from './batcher.ts';
import {
  type BeginReply,
  decodeHeartbeat,
  decodeRunState,
  encode,
  encodeRunEnd,
  type HeartbeatReply,
  type UpdateReply,
} from './codec.ts';
import type { RedisConnection } from './connection.ts';
import { Inspector } from './inspector.ts';
import { Jobs } from './jobs.ts';
import { type KeySpace, keySpaceOf } from './keys.ts';
import type {
  Change,
  Correction,
  Heartbeat,
  Hint,
  Member,
  PauseState,
  Releases,
  Request,
  RunEnd,
  RunId,
  RunState,
  Stamp,
  Wish,
} from './records.ts';
import { runScript } from './scripts.ts';

/**
 * One controller's work queue in Redis. Everything outside this folder reaches it through this class. Each method is
 * an operation of lua/update.lua; they take effect in the order of the calls.
 */
export class WorkQueue {
  readonly name: string;
  readonly redis: RedisConnection;
  readonly jobs: Jobs;
  readonly inspect: Inspector;
  readonly batcher = new Batcher((parameters) => this.#update(parameters));
  /** The latest stamp that this process has had from Redis. Whatever it does from now on happens after that. */
  stamp: Stamp = 0;
  /** Redis's clock, in milliseconds, as of the latest call. */
  now = 0;
  /** As of the latest call. */
  jobsWaiting = 0;
  /** Whether to call the script whenever something falls due, as workers do. Redis does nothing unless it is called. */
  keepsTime = false;
  readonly #keys: KeySpace;
  #setbacks = 0;
  #wakeUp: NodeJS.Timeout | undefined;

  constructor(redis: RedisConnection, { name }: { name: string }) {
    this.name = name;
    this.redis = redis;
    this.#keys = keySpaceOf(redis.prefix, name);
    this.jobs = new Jobs(redis, name, this.#keys);
    this.inspect = new Inspector(redis, this.#keys);
  }

  /** Changes whenever stamps may have come from another clock, or Redis may have forgotten some. */
  get epoch(): number {
    return this.redis.closings + this.#setbacks;
  }

  change(change: Change): Promise<void> {
    return this.#call('change', change);
  }

  /** Resolves once the request is in Redis. */
  request(request: Request): Promise<void> {
    return this.#call('request', request);
  }

  hint(hint: Hint): Promise<void> {
    return this.#call('hint', hint);
  }

  /** Returns what the last whole resync said that it watched. */
  beginResync(): Promise<string | null> {
    return this.#call('beginResync');
  }

  correct(correction: Correction): Promise<void> {
    return this.#call('correct', correction);
  }

  endResync(watches: string): Promise<void> {
    return this.#call('endResync', { watches });
  }

  pause(state: PauseState): Promise<void> {
    return this.#call('pause', state);
  }

  /**
   * Stores the number of a gateway's batch and returns the one before it, which shows whether Redis has kept its writes.
   * If that is less than `expected`, no run starts for a moment.
   */
  count(id: string, number: number, expected?: number): Promise<number> {
    return this.#call('count', { id, number, expected });
  }

  /** A worker also tells, by job, the sequence number of each run that it has under way, and what it would `avoid`. */
  async heartbeat(member: Member, work?: { held: Record<string, number>; avoid: Wish['avoid'] }): Promise<Heartbeat> {
    const { id, role } = member;
    return decodeHeartbeat(await this.#call<HeartbeatReply>('heartbeat', { id, role, text: encode(member), ...work }));
  }

  /** A worker's runs go back to the queue. */
  leave(role: Member['role'], id: string): Promise<void> {
    return this.#call('leave', { role, id });
  }

  /** Stores `releases` if the record is still `expected`. Returns the record as it is stored afterwards. */
  async setReleases(expected: string | undefined, releases: Releases): Promise<string | undefined> {
    const change = { expected, record: encode(releases), version: releases.current.version };
    return (await this.#call<string | null>('setRelease', change)) ?? undefined;
  }

  async recountJobs(): Promise<void> {
    await this.#call('recount', { waiting: await this.jobs.countWaiting() });
  }

  addActivity(tally: string): Promise<void> {
    return this.#call('addActivity', { tally });
  }

  /** For the test kit: brings every timer forward. Returns the time until the next one. */
  advance(ms: number): Promise<number | null> {
    return this.#call('advance', { ms });
  }

  /** Takes the next key. `undefined` if none may start. */
  async begin(wish: Wish): Promise<RunState | undefined> {
    return decodeRunState(await this.#call<BeginReply>('begin', wish));
  }

  /** Returns the stamp of the topic's last change, or `null` if the run is not this worker's any more. */
  subscribe(id: RunId, topic: string): Promise<Stamp | null> {
    return this.#call('subscribe', { id, topic });
  }

  /** Records the run. With `next`, it goes on as `begin` does. */
  async finish(id: RunId, key: string, end: RunEnd, next?: Wish): Promise<RunState | undefined> {
    return decodeRunState(await this.#call<BeginReply>('finish', { ...encodeRunEnd(end), id, key, next }));
  }

  #call<Result>(name: string, argument?: unknown): Promise<Result> {
    return this.batcher.call(name, argument);
  }

  async #update(parameters: string[]): Promise<unknown[]> {
    const reply = await runScript(this.redis, 'update', this.#keys, parameters).catch((error: unknown) => {
      this.redis.report(error, this.name);
      throw error;
    });
    const [results, stamp, now, jobsWanted, jobsWaiting, wakeInMs, unfinished] = reply as UpdateReply;
    this.redis.report(undefined, this.name);
    if (stamp < this.stamp || now < this.now) this.#setbacks++;
    [this.stamp, this.now] = [stamp, now];
    this.jobsWaiting = jobsWaiting;
    for (let added = 0; added < jobsWanted; added++) this.jobs.add();
    clearTimeout(this.#wakeUp);
    // Whatever is further off is seen again by a heartbeat in between.
    if (this.keepsTime && wakeInMs !== null && wakeInMs < 1000) {
      this.#wakeUp = setTimeout(() => this.keepsTime && this.batcher.callSoon(), wakeInMs + 1).unref();
    }
    if (unfinished) this.batcher.callSoon();
    return results;
  }
}
