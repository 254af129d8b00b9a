import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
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

/** The job and lock under which a worker runs keys, one after another. */
export interface Holder {
  job: string;
  token: string;
  leaseMs: number;
  /** Counts the job's keys, from 1. */
  turn: number;
}

interface Operation {
  call: [name: string, argument: unknown];
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

type ScriptReply = [results: unknown[], jobsWanted: number, nextTimerMs: number];
type ScriptClient = { ledger(base: string, jobs: string, operations: string): Promise<ScriptReply> };
type BeginReply = [key: string, causes: string[], last: string | null, memory: string[]] | null;

/** Redis does nothing else while it runs a batch. */
const MAX_BATCH = 250;

/**
 * One controller's state in Redis, and the BullMQ queue that calls workers to it. Operations travel in order,
 * one script call at a time, so batches grow with the load.
 */
export class Ledger {
  readonly queue: Queue;
  readonly redis: RedisConnection;
  /** The start of this controller's keys. */
  readonly base: string;
  /** Told, after each batch, how soon the next timer is due. */
  onNextTimer: ((delayMs: number) => void) | undefined;
  /** How long operations may gather between two batches. */
  gatherMs = 0;
  readonly #unsent: Operation[] = [];
  #sending = false;

  constructor(redis: RedisConnection, { name }: Pick<Controller, 'name'>) {
    this.redis = redis;
    this.base = stateBase(redis.prefix, name);
    redis.client.defineCommand('ledger', { numberOfKeys: 2, lua: ledgerScript });
    this.queue = new Queue(name, {
      connection: redis.client,
      prefix: jobsPrefix(redis.prefix),
      streams: { events: { maxLen: 100 } },
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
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

  /** Tells whether a worker of this version may take keys. */
  async heartbeat({ id, role, version, detail = {} }: Member): Promise<boolean> {
    return (await this.#call('heartbeat', { id, role, version, detail: JSON.stringify(detail) })) === 1;
  }

  async leave(role: Member['role'], id: string): Promise<void> {
    await this.#call('leave', { role, id });
  }

  /** Takes the next key. `undefined` if none is due, or the job is another worker's by now. */
  async begin(holder: Holder): Promise<RunState | undefined> {
    return stateFrom(await this.#call('begin', holder));
  }

  /** False if the lease is lost. */
  async subscribe(holder: Holder, key: string, entry: string): Promise<boolean> {
    return (await this.#call('subscribe', { ...holder, key, entry })) === 1;
  }

  /** Records the run. With `next`, it goes on as `begin` does. */
  async finish(holder: Holder, key: string, end: RunEnd, next?: Holder): Promise<RunState | undefined> {
    const { summary, record, remember, forget, timerMs, again, suspended } = end;
    const reply = await this.#call<BeginReply>('finish', {
      job: holder.job,
      token: holder.token,
      turn: holder.turn,
      key,
      next,
      remember,
      forget: suspended ? forget : [...forget, 'interruptions'],
      timerMs,
      again,
      summary: JSON.stringify(summary),
      record: JSON.stringify(record),
      version: summary.version,
      gone: summary.result === 'gone',
      failing: summary.result === 'failed' || summary.result === 'stalled',
    });
    return stateFrom(reply);
  }

  /** For each key, the lock token under which it is recorded as running. */
  async tokensOf(keys: string[]): Promise<(string | undefined)[]> {
    const holders = keys.length > 0 ? await this.redis.client.hmget(`${this.base}running`, ...keys) : [];
    return holders.map((holder) => holder?.split(' ')[1]);
  }

  /** Every key that has a result, in pages. A key may come twice. */
  async *keys(): AsyncGenerator<string[]> {
    for await (const page of this.redis.client.hscanStream(`${this.base}results`, { count: 1000 })) {
      yield (page as string[]).filter((_, index) => index % 2 === 0);
    }
  }

  /** If it fails, a later heartbeat asks again. */
  #addJob(): void {
    // BullMQ's own IDs repeat after a wipe, and a worker renews only the later of two jobs with one ID.
    this.queue.add('reconcile', {}, { jobId: randomUUID() }).catch((error: unknown) => this.redis.report(error));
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
      await (this.gatherMs > 0 ? sleep(this.gatherMs) : nextTurn());
    }
    this.#sending = false;
  }

  async #send(batch: Operation[]): Promise<void> {
    try {
      const client = this.redis.client as unknown as ScriptClient;
      const operations = JSON.stringify(batch.map(({ call }) => call));
      const [results, jobsWanted, nextTimerMs] = await client.ledger(this.base, this.queue.toKey(''), operations);
      this.redis.report(undefined);
      for (let added = 0; added < jobsWanted; added++) this.#addJob();
      if (nextTimerMs >= 0) this.onNextTimer?.(nextTimerMs);
      batch.forEach((operation, index) => operation.resolve(results[index]));
    } catch (error) {
      this.redis.report(error);
      for (const operation of batch) operation.reject(error);
    }
  }
}

function stateFrom(reply: BeginReply): RunState | undefined {
  if (!reply) return undefined;
  const [key, causes, last, fields] = reply;
  const memory = new Map<string, string>();
  for (let index = 0; index < fields.length; index += 2) memory.set(fields[index]!, fields[index + 1]!);
  return {
    key,
    causes: causes.map((cause) => JSON.parse(cause) as Cause),
    last: last ? (JSON.parse(last) as Summary) : undefined,
    interruptions: Number(memory.get('interruptions') ?? 0),
    memory,
  };
}
