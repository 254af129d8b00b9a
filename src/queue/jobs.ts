// The one file that uses BullMQ, and it uses only BullMQ's public API.
//
// A job calls a worker. It is added without a key, so that the key can be chosen at the moment when a worker is free,
// and is labelled then. While there is a backlog, a job goes on to further keys, and lists them all.
import { randomUUID } from 'node:crypto';
import { type ConnectionOptions, type Job, Queue, Worker } from 'bullmq';
import type { RedisConnection } from './connection.ts';
import type { KeySpace } from './keys.ts';
import type { CauseType, RunResult } from './records.ts';

/** One run, as its job shows it. */
export interface JobRun {
  object: string;
  causes: CauseType[];
  result: RunResult | 'running';
  reason?: string | undefined;
}

interface JobData {
  runs: JobRun[];
}

/** Of each of the finished and the failed jobs. */
const KEPT = 100;
/** The worker's lease guards the runs. This lock only decides how soon a dead worker's jobs show as failed. */
const LOCK_MS = 30_000;
/** A frozen worker's blocked connection can swallow the one wake-up signal, so the others never sleep for longer. */
const BLOCK_S = 0.5;

/** One controller's BullMQ queue. */
export class Jobs {
  readonly #redis: RedisConnection;
  readonly #name: string;
  readonly #prefix: string;
  #queue: Queue<JobData> | undefined;

  constructor(redis: RedisConnection, name: string, keys: KeySpace) {
    this.#redis = redis;
    this.#name = name;
    this.#prefix = keys.jobs;
  }

  /** For Bull Board. Redis must be open. */
  get queue(): Queue<JobData> {
    this.#queue ??= new Queue<JobData>(this.#name, {
      ...this.#options(),
      streams: { events: { maxLen: KEPT } },
      defaultJobOptions: { removeOnComplete: KEPT, removeOnFail: KEPT, stackTraceLimit: 0 },
      // The connection reports its own errors.
    }).on('error', () => undefined);
    return this.#queue;
  }

  /** If it fails, a recount soon finds the job missing. */
  add(): void {
    // BullMQ's own IDs would repeat after a wipe, while the jobs that had them are still running.
    this.queue.add('reconcile', { runs: [] }, { jobId: randomUUID() }).catch(() => undefined);
  }

  countWaiting(): Promise<number> {
    return this.queue.getWaitingCount();
  }

  /** Redis must be open. */
  openSource(): JobSource {
    const options = { autorun: false, drainDelay: BLOCK_S, lockDuration: LOCK_MS, stalledInterval: LOCK_MS / 3 };
    return new JobSource(new Worker(this.#name, null, { ...this.#options(), ...options }));
  }

  #options(): { connection: ConnectionOptions; prefix: string; skipVersionCheck: true } {
    // The connection has checked the version, also for a user who may not call INFO.
    return { connection: this.#redis.client, prefix: this.#prefix, skipVersionCheck: true };
  }
}

/** Gives a worker jobs when it asks. BullMQ's own loop would fill every slot before it started the first job. */
export class JobSource {
  readonly #worker: Worker<JobData>;
  readonly #active = new Set<Job<JobData>>();
  readonly #renewal: NodeJS.Timeout;

  constructor(worker: Worker<JobData>) {
    this.#worker = worker.on('error', () => undefined);
    worker.startStalledCheckTimer().catch(() => undefined);
    this.#renewal = setInterval(() => {
      for (const job of this.#active) job.extendLock(job.token!, LOCK_MS).catch(() => undefined);
    }, LOCK_MS / 3);
  }

  /** Up to `count` jobs. Asking for a single one waits a moment for it. */
  async take(count: number): Promise<ActiveJob[]> {
    const asked = Array.from({ length: count }, () => this.#worker.getNextJob(randomUUID(), { block: count === 1 }));
    return (await Promise.all(asked)).flatMap((job: Job<JobData> | undefined) => {
      if (!job) return [];
      if (job.stalledCounter === 0) return new ActiveJob(job, this.#active);
      job.moveToFailed(new Error('Its worker went away'), job.token!).catch(() => undefined);
      return [];
    });
  }

  close(): Promise<void> {
    clearInterval(this.#renewal);
    return this.#worker.close(true);
  }
}

/** A job that a worker has taken. It only reports, so a write of it that fails changes nothing about the runs. */
export class ActiveJob {
  readonly runs: JobRun[] = [];
  readonly #job: Job<JobData>;
  readonly #active: Set<Job<JobData>>;
  #shown = 0;

  constructor(job: Job<JobData>, active: Set<Job<JobData>>) {
    this.#job = job;
    this.#active = active.add(job);
  }

  /** Writes `runs` into the job, if one has begun since the last time. */
  label(): void {
    if (this.#shown === this.runs.length) return;
    this.#shown = this.runs.length;
    this.#job.updateData({ runs: this.runs }).catch(() => undefined);
  }

  /** The job fails if any of its runs did. One that found no key is not kept. */
  async end(): Promise<void> {
    const { runs } = this;
    const job = this.#job;
    this.#active.delete(job);
    this.#shown = 0;
    this.label();
    if (runs.length === 0) job.opts.removeOnComplete = true;
    const failed = runs.filter(({ result }) => result === 'failed' || result === 'stalled');
    const ending =
      failed.length > 0
        ? job.moveToFailed(new Error(failed.map(({ object, reason }) => `${object}: ${reason}`).join('\n')), job.token!)
        : job.moveToCompleted(runs.at(-1)?.result, job.token!, false);
    await ending.catch(() => undefined);
  }
}
