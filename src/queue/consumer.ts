import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, Worker } from 'bullmq';
import type { Controller } from '../authoring/controller.ts';
import { toMilliseconds } from '../resource/duration.ts';
import { jobsPrefix } from './keys.ts';
import { Lease, LeaseLostError } from './lease.ts';
import type { Holder, Ledger } from './ledger.ts';
import type { Member, RunEnd, RunState } from './records.ts';

/** One turn to run a key. */
export interface Turn extends RunState {
  readonly key: string;
  readonly lease: Lease;
  /** Records interest in a topic. Await it before the read, or a change in between is lost. */
  subscribe(entry: string): Promise<void>;
}

export interface ConsumerOptions {
  ledger: Ledger;
  controller: Controller;
  member: Omit<Member, 'role' | 'detail'>;
  leaseMs: number;
  /** Never rejects. What it returns is recorded only if the lease still holds. */
  run(turn: Turn): Promise<RunEnd>;
}

const HEARTBEAT_MS = 500;
const RETRY_MS = 250;

class LeasingWorker extends Worker {
  /** By lock token: after a wipe, job IDs repeat. */
  readonly leases = new Map<string, Lease>();

  /** A frozen worker's blocked connection can swallow the one wake-up signal, so the others never sleep for long. */
  override get maximumBlockTimeout(): number {
    return 0.5;
  }

  override async extendJobLocks(jobIds: string[], tokens: string[], duration: number): Promise<string[]> {
    const askedAt = performance.now();
    const failed = await super.extendJobLocks(jobIds, tokens, duration);
    jobIds.forEach((id, index) => {
      const lease = this.leases.get(tokens[index]!);
      if (failed.includes(id)) lease?.lose();
      else lease?.renewed(askedAt);
    });
    return failed;
  }
}

/** Takes one controller's keys from the queue, and runs each under a lease. */
export class Consumer {
  readonly #options: ConsumerOptions;
  readonly #worker: LeasingWorker;
  readonly #turns = new Set<Promise<void>>();
  readonly #leaseCheck: NodeJS.Timeout;
  #heartbeat: NodeJS.Timeout | undefined;
  #heartbeatAt = Infinity;
  #stopping = false;

  constructor(options: ConsumerOptions) {
    const { ledger, controller, leaseMs } = options;
    const { name, concurrency, rateLimit } = controller;
    this.#options = options;
    this.#worker = new LeasingWorker(name, (job, token) => this.#track(this.#process(job, token!)), {
      connection: ledger.redis.client,
      prefix: jobsPrefix(ledger.redis.prefix),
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
    // Lost locks show in the leases, and a failing Redis in the heartbeat.
    this.#worker.on('error', () => undefined);
    this.#leaseCheck = setInterval(() => this.#worker.leases.forEach((lease) => lease.lost), leaseMs / 20);
    ledger.onNextTimer = (delayMs) => this.#beatWithin(delayMs);
    this.#beatWithin(0);
  }

  get running(): number {
    return this.#worker.leases.size;
  }

  /** Takes no more keys. Runs that outlast `graceMs` are aborted with `reason`. */
  async stop(graceMs: number, reason: Error): Promise<void> {
    const { ledger, member, leaseMs } = this.#options;
    this.#stopping = true;
    clearTimeout(this.#heartbeat);
    const closed = this.#worker.close();
    const abortLate = setTimeout(() => this.#worker.leases.forEach((lease) => lease.abort(reason)), graceMs);
    // Without Redis none of this ends. Leases then run out, and other workers take over.
    const giveUp = (delayMs: number): Promise<void> => sleep(delayMs, undefined, { ref: false });
    await Promise.race([Promise.allSettled(this.#turns), giveUp(graceMs + leaseMs)]);
    await Promise.race([closed.then(() => ledger.leave('worker', member.id)).catch(() => undefined), giveUp(1000)]);
    clearTimeout(abortLate);
    clearInterval(this.#leaseCheck);
  }

  #track(turn: Promise<void>): Promise<void> {
    this.#turns.add(turn);
    return turn.finally(() => this.#turns.delete(turn));
  }

  async #process(job: Job, token: string): Promise<void> {
    const { ledger, leaseMs } = this.#options;
    const holder: Holder = { key: job.name, job: job.id!, token };
    const lease = new Lease(leaseMs);
    this.#worker.leases.set(token, lease);
    try {
      lease.renewed(performance.now());
      const state = await ledger.begin(holder, leaseMs);
      if (!state) return;
      const subscribe = async (entry: string): Promise<void> => {
        if (!(await ledger.subscribe(holder, entry))) lease.lose();
        if (lease.lost) throw new LeaseLostError();
      };
      const end = await this.#options.run({ ...state, key: holder.key, lease, subscribe });
      while (!lease.lost) {
        if (
          await ledger.finish(holder, end).then(
            () => true,
            () => false,
          )
        )
          return;
        await sleep(RETRY_MS);
      }
      // The key is still marked as running, so the next job for it counts as a run that was interrupted.
      await ledger.addJobs([holder.key]);
    } finally {
      this.#worker.leases.delete(token);
    }
  }

  /** Each heartbeat also starts the timers that are due, so one is brought forward to meet the next timer. */
  #beatWithin(delayMs: number): void {
    const at = performance.now() + delayMs;
    if (this.#stopping || at >= this.#heartbeatAt) return;
    clearTimeout(this.#heartbeat);
    this.#heartbeatAt = at;
    this.#heartbeat = setTimeout(() => void this.#beat(), Math.min(delayMs + 1, HEARTBEAT_MS));
  }

  async #beat(): Promise<void> {
    const { ledger, member, controller } = this.#options;
    this.#heartbeatAt = Infinity;
    const detail = { running: this.running, concurrency: controller.concurrency };
    await ledger.heartbeat({ ...member, role: 'worker', detail }).catch(() => undefined);
    this.#beatWithin(HEARTBEAT_MS);
  }
}
