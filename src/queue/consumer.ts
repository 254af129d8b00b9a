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
/** Each so many runs under way let the ledger gather for another millisecond, which is small beside their own waits. */
const RUNS_PER_GATHER_MS = 24;
const MAX_GATHER_MS = 5;

type Extend = (extend: () => Promise<string[]>, jobIds: string[], tokens: string[]) => Promise<string[]>;

class LeasingWorker extends Worker {
  aroundExtend: Extend | undefined;

  /** A frozen worker's blocked connection can swallow the one wake-up signal, so the others never sleep for long. */
  override get maximumBlockTimeout(): number {
    return 0.5;
  }

  override extendJobLocks(jobIds: string[], tokens: string[], duration: number): Promise<string[]> {
    return this.aroundExtend!(() => super.extendJobLocks(jobIds, tokens, duration), jobIds, tokens);
  }
}

/** What a job is running now. */
interface Current {
  readonly key: string;
  readonly lease: Lease;
  ended: boolean;
}

/** Takes one controller's keys from the queue, and runs each under a lease. */
export class Consumer {
  readonly #options: ConsumerOptions;
  readonly #worker: LeasingWorker;
  /** By lock token: after a wipe, job IDs repeat. */
  readonly #current = new Map<string, Current>();
  readonly #jobs = new Set<Promise<void>>();
  readonly #leaseCheck: NodeJS.Timeout;
  #heartbeat: NodeJS.Timeout | undefined;
  #heartbeatAt = Infinity;
  #stopping = false;
  /** Set once the grace of a stop is over. */
  #abortReason: Error | undefined;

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
    this.#worker.aroundExtend = this.#renew;
    // Lost locks show in the leases, and a failing Redis in the heartbeat.
    this.#worker.on('error', () => undefined);
    this.#leaseCheck = setInterval(() => this.#current.forEach(({ lease }) => lease.lost), leaseMs / 20);
    ledger.onNextTimer = (delayMs) => this.#beatWithin(delayMs);
    this.#beatWithin(0);
  }

  get running(): number {
    return this.#current.size;
  }

  /** Takes no more keys. Runs that outlast `graceMs` are aborted with `reason`. */
  async stop(graceMs: number, reason: Error): Promise<void> {
    const { ledger, member, leaseMs } = this.#options;
    this.#stopping = true;
    clearTimeout(this.#heartbeat);
    const closed = this.#worker.close();
    const abortLate = setTimeout(() => {
      this.#abortReason = reason;
      for (const { lease } of this.#current.values()) lease.abort(reason);
    }, graceMs);
    // Without Redis none of this ends. Leases then run out, and other workers take over.
    const giveUp = (delayMs: number): Promise<void> => sleep(delayMs, undefined, { ref: false });
    await Promise.race([Promise.allSettled(this.#jobs), giveUp(graceMs + leaseMs)]);
    await Promise.race([closed.then(() => ledger.leave('worker', member.id)).catch(() => undefined), giveUp(1000)]);
    clearTimeout(abortLate);
    clearInterval(this.#leaseCheck);
  }

  #track(job: Promise<void>): Promise<void> {
    this.#jobs.add(job);
    return job.finally(() => this.#jobs.delete(job));
  }

  /** Runs keys until none is due. A key that is left as running is queued again once the job's lock has gone. */
  async #process(job: Job, token: string): Promise<void> {
    const { ledger, controller, leaseMs } = this.#options;
    let holder: Holder = { job: job.id!, token, leaseMs, turn: 1 };
    let askedAt = performance.now();
    let state = await ledger.begin(holder);
    try {
      while (state) {
        const { key, lease, end } = await this.#run(holder, state, askedAt);
        const next = { ...holder, turn: holder.turn + 1 };
        for (;;) {
          if (lease.lost) return;
          // BullMQ's rate limit counts jobs.
          const goesOn = !this.#stopping && !controller.rateLimit;
          askedAt = performance.now();
          try {
            state = await ledger.finish(holder, key, end, goesOn ? next : undefined);
            break;
          } catch {
            await sleep(RETRY_MS);
          }
        }
        holder = next;
      }
    } finally {
      this.#current.delete(token);
      this.#pace();
    }
  }

  async #run(holder: Holder, state: RunState, askedAt: number): Promise<{ key: string; lease: Lease; end: RunEnd }> {
    const { ledger, leaseMs } = this.#options;
    const { key } = state;
    const lease = new Lease(leaseMs);
    const current = { key, lease, ended: false };
    this.#current.set(holder.token, current);
    this.#pace();
    lease.renewed(askedAt);
    if (this.#abortReason) lease.abort(this.#abortReason);
    const subscribe = async (entry: string): Promise<void> => {
      if (!(await ledger.subscribe(holder, key, entry))) lease.lose();
      if (lease.lost) throw new LeaseLostError();
    };
    const end = await this.#options.run({ ...state, lease, subscribe });
    current.ended = true;
    return { key, lease, end };
  }

  #pace(): void {
    this.#options.ledger.gatherMs = Math.min(MAX_GATHER_MS, Math.floor(this.running / RUNS_PER_GATHER_MS));
  }

  /** The lock alone proves too little: after a failover, Redis may have it and yet have lost the job's latest key. */
  readonly #renew: Extend = async (extend, jobIds, tokens) => {
    const askedAt = performance.now();
    const runs = tokens.flatMap((token, index) => {
      const current = this.#current.get(token);
      return current ? [{ current, token, job: jobIds[index]! }] : [];
    });
    const keys = runs.map(({ current }) => current.key);
    const [failed, recorded] = await Promise.all([extend(), this.#options.ledger.tokensOf(keys)]);
    runs.forEach(({ current: { lease, ended }, token, job }, index) => {
      if (failed.includes(job) || (!ended && recorded[index] !== token)) lease.lose();
      else lease.renewed(askedAt);
    });
    return failed;
  };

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
