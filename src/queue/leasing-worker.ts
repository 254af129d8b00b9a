import { type Processor, Worker } from 'bullmq';
import type { Controller } from '../authoring/controller.ts';
import { toMilliseconds } from '../resource/duration.ts';
import { jobsPrefix } from './keys.ts';
import type { Lease } from './lease.ts';
import type { Ledger } from './ledger.ts';

export const RETRY_MS = 250;

/** The run that a job's lock stands for now. */
export interface LeasedRun {
  readonly key: string;
  readonly lease: Lease;
  /** The handler is done, and the ledger may no longer list the key as running. */
  ended: boolean;
}

/** A BullMQ worker that tells each run's lease how the renewal of its job's lock went. */
export class LeasingWorker extends Worker {
  /** By lock token. */
  readonly runs = new Map<string, LeasedRun>();
  readonly #ledger: Ledger;

  constructor(ledger: Ledger, { name, concurrency, rateLimit }: Controller, leaseMs: number, processor: Processor) {
    super(name, processor, {
      connection: ledger.redis.client,
      prefix: jobsPrefix(ledger.redis.prefix),
      autorun: false,
      concurrency,
      limiter: rateLimit && { max: rateLimit.max, duration: toMilliseconds(rateLimit.per, 'rateLimit.per') },
      lockDuration: leaseMs,
      lockRenewTime: leaseMs / 4,
      stalledInterval: 250,
      // The default drops a job at its second stall.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      drainDelay: 0.5,
      runRetryDelay: RETRY_MS,
    });
    this.#ledger = ledger;
    // Lost locks show in the leases, and a failing Redis in the heartbeat.
    this.on('error', () => undefined);
  }

  /** A frozen worker's blocked connection can swallow the one wake-up signal, so the others never sleep for long. */
  override get maximumBlockTimeout(): number {
    return 0.5;
  }

  /** The lock alone proves too little: after a failover, Redis may have it and yet have lost the job's latest key. */
  override async extendJobLocks(jobIds: string[], tokens: string[], duration: number): Promise<string[]> {
    const askedAt = performance.now();
    const held = tokens.flatMap((token, index) => {
      const run = this.runs.get(token);
      return run ? [{ run, token, job: jobIds[index]! }] : [];
    });
    const [failed, recorded] = await Promise.all([
      super.extendJobLocks(jobIds, tokens, duration),
      this.#ledger.tokensOf(held.map(({ run }) => run.key)),
    ]);
    held.forEach(({ run: { lease, ended }, token, job }, index) => {
      if (failed.includes(job) || (!ended && recorded[index] !== token)) lease.lose();
      else lease.renewed(askedAt);
    });
    return failed;
  }
}
