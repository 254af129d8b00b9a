import { Batcher } from './batcher.ts';
import {
  decodeEach,
  decodeLastRuns,
  decodeRecord,
  decodeRunsSince,
  decodeState,
  decodeStatus,
  decodeSummary,
  type LastRunsReply,
  mapOf,
  type RecordReply,
  type RunsSinceReply,
  type StateReply,
  type StatusReply,
} from './codec.ts';
import type { RedisConnection } from './connection.ts';
import type { KeySpace } from './keys.ts';
import type { Cause, RunRecord, Summary } from './records.ts';
import type { LastRunPage, ObjectRecord, ObjectState, QueueStatus, RunsSince } from './views.ts';
import { runScript } from './scripts.ts';

/** Reads one controller's queue, through lua/inspect.lua. */
export class Inspector {
  readonly #batcher: Batcher;

  constructor(redis: RedisConnection, keys: KeySpace) {
    this.#batcher = new Batcher(
      async (parameters) => (await runScript(redis, 'inspect', keys, parameters)) as unknown[],
    );
  }

  /** Takes a time that does not grow with the number of objects. */
  async status(): Promise<QueueStatus> {
    return decodeStatus(await this.#batcher.call<StatusReply>('status'));
  }

  async stateOf(key: string): Promise<ObjectState> {
    return decodeState(await this.#batcher.call<StateReply>('state', key));
  }

  async recordOf(key: string): Promise<ObjectRecord> {
    return decodeRecord(await this.#batcher.call<RecordReply>('record', key));
  }

  /** What has asked for the object's next run. */
  async causesOf(key: string): Promise<Cause[]> {
    return decodeEach(await this.#batcher.call('causes', key));
  }

  /** The object's recent runs, newest first. */
  async historyOf(key: string): Promise<RunRecord[]> {
    return decodeEach(await this.#batcher.call('history', key));
  }

  activityAfter(id: string): Promise<[id: string, fields: string[]][]> {
    return this.#batcher.call('activity', id);
  }

  /** The keys behind these numbers of `status`. The time that it takes grows with that number alone. */
  async keysThatAre(state: 'waiting' | 'running' | 'failing', now: number): Promise<Set<string>> {
    const scans = {
      waiting: [this.#scan('scanDueTimers', { now }), this.#scan('scanKeys', { of: 'queued' })],
      running: [this.#scan('scanKeys', { of: 'running' })],
      failing: [this.#scan('scan', { of: 'failing' })],
    };
    const keys = new Set<string>();
    for (const scan of scans[state]) for await (const page of scan) for (const key of page) keys.add(key);
    return keys;
  }

  /** How each object's last run ended, in pages. A key may come twice. */
  async *results(): AsyncGenerator<Map<string, Summary>> {
    for await (const page of this.#scan('scan', { of: 'results' })) yield mapOf(page, decodeSummary);
  }

  /** As `results`, with timers. */
  async *lastRuns(): AsyncGenerator<LastRunPage> {
    for await (const page of this.#scan<LastRunsReply>('scanLastRuns', {})) yield decodeLastRuns(page);
  }

  /** For up to a few thousand keys. */
  async lastRunsOf(keys: string[]): Promise<LastRunPage> {
    return decodeLastRuns(await this.#batcher.call<LastRunsReply>('lastRunsOf', keys));
  }

  /** `undefined` if the record does not reach back that far. An object that has been forgotten leaves no trace in it. */
  async runsSince(since: number): Promise<RunsSince | undefined> {
    const reply = await this.#batcher.call<RunsSinceReply | null>('runsSince', since);
    return reply ? decodeRunsSince(reply) : undefined;
  }

  async *#scan<Page = string[]>(operation: string, argument: object): AsyncGenerator<Page> {
    let cursor = '0';
    do {
      const [next, page] = await this.#batcher.call<[string, Page]>(operation, { ...argument, cursor });
      yield page;
      cursor = next;
    } while (cursor !== '0');
  }
}
