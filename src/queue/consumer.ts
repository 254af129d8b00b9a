import { setTimeout as sleep } from 'node:timers/promises';
import type { Controller } from '../authoring/controller.ts';
import { Lease, LeaseLostError } from './lease.ts';
import { LeasingWorker, RETRY_MS } from './leasing-worker.ts';
import type { Holder, Ledger } from './ledger.ts';
import type { Member, RunEnd, RunState } from './records.ts';
import { QUEUE_FORMAT } from './script/upgrade.ts';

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

/** A key that the ledger has given to a job. Its lease began no earlier than `askedAt`. */
interface Taken {
  holder: Holder;
  state: RunState;
  askedAt: number;
}

const HEARTBEAT_MS = 500;
/** Each so many runs under way let the ledger gather for another millisecond, which is small beside their own waits. */
const RUNS_PER_GATHER_MS = 24;
const MAX_GATHER_MS = 5;

/** Takes one controller's keys from the queue, and runs each under a lease. */
export class Consumer {
  readonly #options: ConsumerOptions;
  readonly #worker: LeasingWorker;
  readonly #jobs = new Set<Promise<void>>();
  readonly #leaseCheck: NodeJS.Timeout;
  #heartbeat: NodeJS.Timeout | undefined;
  #heartbeatAt = Infinity;
  #stopping = false;
  /** Set once the grace of a stop is over. */
  #abortReason: Error | undefined;

  constructor(options: ConsumerOptions) {
    const { ledger, controller, leaseMs } = options;
    this.#options = options;
    this.#worker = new LeasingWorker(ledger, controller, leaseMs, (job, token) =>
      this.#track(this.#process({ job: job.id!, token: token!, leaseMs, turn: 1 })),
    );
    this.#leaseCheck = setInterval(() => this.#worker.runs.forEach(({ lease }) => lease.lost), leaseMs / 20);
    ledger.onNextTimer = (delayMs) => this.#beatWithin(delayMs);
    this.#beatWithin(0);
  }

  get running(): number {
    return this.#worker.runs.size;
  }

  /** Takes no more keys. Runs that outlast `graceMs` are aborted with `reason`. */
  async stop(graceMs: number, reason: Error): Promise<void> {
    const { ledger, member, leaseMs } = this.#options;
    this.#stopping = true;
    clearTimeout(this.#heartbeat);
    const closed = this.#worker.close();
    const abortLate = setTimeout(() => {
      this.#abortReason = reason;
      for (const { lease } of this.#worker.runs.values()) lease.abort(reason);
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
  async #process(first: Holder): Promise<void> {
    let taken = await take(first, () => this.#options.ledger.begin(first));
    try {
      while (taken) taken = await this.#run(taken);
    } finally {
      this.#worker.runs.delete(first.token);
      this.#pace();
    }
  }

  /** Returns the job's next key, if it gets one. */
  async #run({ holder, state, askedAt }: Taken): Promise<Taken | undefined> {
    const { ledger, controller } = this.#options;
    const { key } = state;
    const lease = new Lease(holder.leaseMs);
    const run = { key, lease, ended: false };
    this.#worker.runs.set(holder.token, run);
    this.#pace();
    lease.renewed(askedAt);
    if (this.#abortReason) lease.abort(this.#abortReason);
    const subscribe = async (entry: string): Promise<void> => {
      if (!(await ledger.subscribe(holder, key, entry))) lease.lose();
      if (lease.lost) throw new LeaseLostError();
    };
    const end = await this.#options.run({ ...state, lease, subscribe });
    run.ended = true;

    const next = { ...holder, turn: holder.turn + 1 };
    while (!lease.lost) {
      // BullMQ's rate limit counts jobs.
      const goesOn = !this.#stopping && !controller.rateLimit;
      try {
        return await take(next, () => ledger.finish(holder, key, end, goesOn ? next : undefined));
      } catch {
        await sleep(RETRY_MS);
      }
    }
    return undefined;
  }

  #pace(): void {
    this.#options.ledger.gatherMs = Math.min(MAX_GATHER_MS, Math.floor(this.running / RUNS_PER_GATHER_MS));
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
    const detail = { running: this.running, concurrency: controller.concurrency, queueFormat: QUEUE_FORMAT };
    const mayStart = await ledger.heartbeat({ ...member, role: 'worker', detail }).catch(() => false);
    // A start that fails has been reported by the connection, and the next heartbeat tries again.
    if (mayStart && !this.#stopping && !this.#worker.isRunning()) this.#worker.run().catch(() => undefined);
    this.#beatWithin(HEARTBEAT_MS);
  }
}

async function take(holder: Holder, ask: () => Promise<RunState | undefined>): Promise<Taken | undefined> {
  const askedAt = performance.now();
  const state = await ask();
  return state && { holder, state, askedAt };
}
