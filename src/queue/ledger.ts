import { setImmediate as nextTurn } from 'node:timers/promises';
import { Queue } from 'bullmq';
import type { Controller } from '../authoring/controller.ts';
import type { RedisConnection } from './connection.ts';
import { jobsPrefix, stateBase } from './keys.ts';
import type {
  Cause,
  Change,
  Hint,
  Member,
  PauseState,
  Request,
  RunEnd,
  RunState,
  Sighting,
  Summary,
} from './records.ts';
import { ledgerScript } from './script/index.ts';

/** The job and lock under which a worker runs a key. */
export interface Holder {
  key: string;
  job: string;
  token: string;
}

interface Operation {
  call: [name: string, argument: unknown];
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

type ScriptReply = [results: unknown[], offers: string[], urgent: string[], nextTimerMs: number];
type ScriptClient = { ledger(base: string, jobs: string, window: number, operations: string): Promise<ScriptReply> };

/** Redis does nothing else while it runs a batch. */
const MAX_BATCH = 250;

/**
 * One controller's state in Redis, and the BullMQ queue that hands its keys to workers. Operations travel in order,
 * one script call at a time, so batches grow with the load.
 */
export class Ledger {
  readonly queue: Queue;
  readonly redis: RedisConnection;
  /** The start of this controller's keys. */
  readonly base: string;
  /** Told, after each batch, how soon the next timer is due. */
  onNextTimer: ((delayMs: number) => void) | undefined;
  readonly #window: number;
  readonly #unsent: Operation[] = [];
  #sending = false;

  constructor(redis: RedisConnection, { name, concurrency }: Pick<Controller, 'name' | 'concurrency'>) {
    this.redis = redis;
    this.base = stateBase(redis.prefix, name);
    // Enough to keep workers fed between batches, and few enough that a change behind them starts soon.
    this.#window = Math.min(32, Math.ceil(concurrency / 4));
    redis.client.defineCommand('ledger', { numberOfKeys: 2, lua: ledgerScript });
    this.queue = new Queue(name, {
      connection: redis.client,
      prefix: jobsPrefix(redis.prefix),
      streams: { events: { maxLen: 100 } },
    });
    // The connection reports its own errors.
    this.queue.on('error', () => undefined);
  }

  async change(change: Change): Promise<void> {
    await this.#call('change', change);
  }

  /** Resolves once the request is in Redis. */
  async request(request: Request): Promise<void> {
    await this.#call('request', request);
  }

  async hint(hint: Hint): Promise<void> {
    await this.#call('hint', hint);
  }

  async resync(sighting: Sighting): Promise<void> {
    await this.#call('resync', sighting);
  }

  async pause(state: PauseState): Promise<void> {
    await this.#call('pause', state);
  }

  /** Stores a gateway's count and returns the one before it, which shows whether Redis has kept its writes. */
  count(id: string, count: number): Promise<number> {
    return this.#call('count', { id, count });
  }

  async heartbeat({ id, role, version, detail = {} }: Member): Promise<void> {
    await this.#call('heartbeat', { id, role, version, detail: JSON.stringify(detail) });
  }

  async leave(role: Member['role'], id: string): Promise<void> {
    await this.#call('leave', { role, id });
  }

  /** `undefined` if there is nothing to run for, or the job is another worker's by now. */
  async begin(holder: Holder, leaseMs: number): Promise<RunState | undefined> {
    const reply = await this.#call<[string[], string | null, string[]] | null>('begin', { ...holder, leaseMs });
    if (!reply) return undefined;
    const [causes, last, fields] = reply;
    const memory = new Map<string, string>();
    for (let index = 0; index < fields.length; index += 2) memory.set(fields[index]!, fields[index + 1]!);
    return {
      causes: causes.map((cause) => JSON.parse(cause) as Cause),
      last: last ? (JSON.parse(last) as Summary) : undefined,
      interruptions: Number(memory.get('interruptions') ?? 0),
      memory,
    };
  }

  /** False if the lease is lost. */
  async subscribe(holder: Holder, entry: string): Promise<boolean> {
    return (await this.#call('subscribe', { ...holder, entry })) === 1;
  }

  async finish(holder: Holder, { summary, record, suspended, forget, ...end }: RunEnd): Promise<void> {
    await this.#call('finish', {
      ...holder,
      ...end,
      forget: suspended ? forget : [...forget, 'interruptions'],
      summary: JSON.stringify(summary),
      record: JSON.stringify(record),
      version: summary.version,
      gone: summary.result === 'gone',
      failing: summary.result === 'failed' || summary.result === 'stalled',
    });
  }

  /** Every key that has a result, in pages. A key may come twice. */
  async *keys(): AsyncGenerator<string[]> {
    for await (const page of this.redis.client.hscanStream(`${this.base}results`, { count: 1000 })) {
      yield (page as string[]).filter((_, index) => index % 2 === 0);
    }
  }

  /** A job that is added while the key's job is active becomes that job's one successor. */
  async addJobs(keys: readonly string[], urgent: readonly string[] = []): Promise<void> {
    await this.queue.addBulk(
      [...keys, ...urgent].map((key, index) => ({
        name: key,
        data: {},
        opts: {
          deduplication: { id: key, keepLastIfActive: true },
          lifo: index >= keys.length,
          removeOnComplete: true,
          removeOnFail: true,
        },
      })),
    );
  }

  #call<Result>(name: string, argument: unknown): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#unsent.push({ call: [name, argument], resolve, reject });
      if (this.#sending) return;
      this.#sending = true;
      setImmediate(() => void this.#sendAll());
    });
  }

  async #sendAll(): Promise<void> {
    while (this.#unsent.length > 0) {
      await this.#send(this.#unsent.splice(0, MAX_BATCH));
      await nextTurn();
    }
    this.#sending = false;
  }

  async #send(batch: Operation[]): Promise<void> {
    try {
      const client = this.redis.client as unknown as ScriptClient;
      const operations = JSON.stringify(batch.map(({ call }) => call));
      const [results, offers, urgent, nextTimerMs] = await client.ledger(
        this.base,
        this.queue.toKey(''),
        this.#window,
        operations,
      );
      this.redis.report(undefined);
      // An offer that fails here is made again by a later heartbeat.
      if (offers.length + urgent.length > 0)
        this.addJobs(offers, urgent).catch((error: unknown) => this.redis.report(error));
      if (nextTimerMs >= 0) this.onNextTimer?.(nextTimerMs);
      batch.forEach((operation, index) => operation.resolve(results[index]));
    } catch (error) {
      this.redis.report(error);
      for (const operation of batch) operation.reject(error);
    }
  }
}
