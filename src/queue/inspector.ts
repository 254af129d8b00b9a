import { Batcher } from './batcher.ts';
import {
  decodeEach,
  decodeRecord,
  decodeState,
  decodeStatus,
  decodeSummary,
  mapOf,
  type RecordReply,
  type StateReply,
  type StatusReply,
} from './codec.ts';
import type { RedisConnection } from './connection.ts';
import type { KeySpace } from './keys.ts';
import type { Cause, ObjectRecord, ObjectState, QueueStatus, RunRecord, Summary } from './records.ts';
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

  /** The keys behind each of the numbers in `status`. */
  async keysThatAre(state: 'waiting' | 'running' | 'scheduled' | 'failing', now: number): Promise<Set<string>> {
    const keys = new Set<string>();
    if (state === 'failing') return new Set((await Array.fromAsync(this.#scan('failing'))).flat());
    if (state !== 'scheduled') {
      for await (const page of this.#scan(state === 'running' ? 'running' : 'queued')) {
        for (const key of mapOf(page, String).keys()) keys.add(key);
      }
    }
    if (state === 'running') return keys;
    for await (const page of this.#scan('timers')) {
      for (const [key, at] of mapOf(page, Number)) if (at > now === (state === 'scheduled')) keys.add(key);
    }
    return keys;
  }

  /** How each object's last run ended, in pages. A key may come twice. */
  async *results(): AsyncGenerator<Map<string, Summary>> {
    for await (const page of this.#scan('results')) yield mapOf(page, decodeSummary);
  }

  async *#scan(of: 'queued' | 'running' | 'results' | 'timers' | 'failing'): AsyncGenerator<string[]> {
    let cursor = '0';
    do {
      const [next, page] = await this.#batcher.call<[string, string[]]>('scan', { of, cursor });
      yield page;
      cursor = next;
    } while (cursor !== '0');
  }
}
