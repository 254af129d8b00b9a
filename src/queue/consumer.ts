import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Controller } from '../model/controller/controller.ts';
import { toMilliseconds } from '../model/resource/duration.ts';
import { OperationError } from './batcher.ts';
import { Headroom } from './headroom.ts';
import type { ActiveJob, JobRun, JobSource } from './jobs.ts';
import { Lease, LeaseLostError } from './lease.ts';
import { Membership, type MembershipOptions } from './membership.ts';
import type { Heartbeat, RunEnd, RunId, RunState, Stamp, Wish } from './records.ts';
import { type Quarantine, type Slot, Slots } from './slots.ts';

/** One key, taken from the queue to be run. */
export interface WorkItem extends RunState {
  readonly lease: Lease;
  /** Returns the stamp of the topic's last change. Await it before the read, or a change in between is lost. */
  subscribe(topic: string): Promise<Stamp>;
}

export interface ConsumerOptions extends Omit<MembershipOptions, 'describe' | 'onHeartbeat'> {
  controller: Controller;
  quarantine: Quarantine;
  log: Logger;
  /** Never rejects. What it returns is recorded only if the run is still this worker's. */
  run(item: WorkItem): Promise<RunEnd>;
}

const RETRY_MS = 250;
/** How often runs are checked against the lease, and a crowded worker asks whether another namespace is waiting. */
const CHECK_MS = 100;
/** Keeps the list in a job short enough to read. */
const MAX_RUNS_IN_JOB = 50;
/** Each so many runs under way let operations gather for another millisecond, which is small beside their own waits. */
const RUNS_PER_GATHER_MS = 24;
const MAX_GATHER_MS = 5;
/** How long aborted runs get to be handed back, and then the queue to hear that the worker has left. */
const HAND_BACK_MS = 3000;
const LEAVE_MS = 1000;

/** Takes jobs and keys from one controller's queue, as far as the worker has room, and runs them. */
export class Consumer {
  readonly #options: ConsumerOptions;
  readonly #rateLimit: Wish['rateLimit'];
  readonly #slots: Slots;
  readonly #source: JobSource;
  readonly #membership: Membership;
  readonly #headroom = new Headroom(() => this.#wake?.());
  readonly #carrying = new Set<Promise<void>>();
  readonly #check: NodeJS.Timeout;
  /** What the last heartbeat said is waiting, of the work that calls no worker by itself. */
  #waiting = { suspect: false, outside: false };
  #wake: (() => void) | undefined;
  #stopping = false;
  /** Set once the grace of a stop is over. */
  #abortReason: Error | undefined;

  constructor(options: ConsumerOptions) {
    const { queue, controller, quarantine } = options;
    const { concurrency, resource, rateLimit } = controller;
    this.#options = options;
    this.#rateLimit = rateLimit && { max: rateLimit.max, perMs: toMilliseconds(rateLimit.per, 'rateLimit.per') };
    this.#slots = new Slots(concurrency, resource.scope === 'Namespaced');
    quarantine.members.add(this.#slots);
    queue.keepsTime = true;
    this.#source = queue.jobs.openSource();
    this.#membership = new Membership({
      ...options,
      describe: () => this.#describe(),
      onHeartbeat: (heartbeat, held) => this.#heard(heartbeat, held),
    });
    this.#check = setInterval(() => this.#checkRuns(), CHECK_MS);
    this.#checkRuns();
    void this.#takeJobs();
  }

  get running(): number {
    return this.#slots.runs.length;
  }

  get problem(): string | undefined {
    return this.#membership.problem;
  }

  /** Takes no more keys. Runs that outlast `graceMs` are aborted with `reason`. */
  async stop(graceMs: number, reason: Error): Promise<void> {
    this.#stopping = true;
    this.#wake?.();
    const abortLate = setTimeout(() => {
      this.#abortReason = reason;
      for (const { lease } of this.#slots.runs) lease.abort(reason);
    }, graceMs);
    // Without Redis none of this ends. The lease then runs out, and other workers take over.
    const giveUp = (delayMs: number): Promise<void> => sleep(delayMs, undefined, { ref: false });
    await Promise.race([Promise.all(this.#carrying), giveUp(graceMs + HAND_BACK_MS)]);
    clearTimeout(abortLate);
    clearInterval(this.#check);
    this.#options.queue.keepsTime = false;
    await Promise.race([Promise.allSettled([this.#membership.leave(), this.#source.close()]), giveUp(LEAVE_MS)]);
  }

  get #mayStart(): boolean {
    return !this.#stopping && this.#membership.mayStart;
  }

  async #takeJobs(): Promise<void> {
    let found = false;
    while (!this.#stopping) {
      const slots = this.#slots;
      const free = slots.open || Number(slots.isCrowded && (this.#waiting.outside || this.#waiting.suspect));
      const room = this.#mayStart ? Math.min(free, this.#headroom.starts(slots.size)) : 0;
      if (room === 0) {
        await new Promise<void>((resolve) => (this.#wake = resolve));
        continue;
      }
      this.#waiting.outside = false;
      // Asking for several at once spares a round trip for each, which counts when Redis is far away.
      const count: number = found ? Math.max(1, Math.min(room, this.#options.queue.jobsWaiting)) : 1;
      // The heartbeat reports a Redis that fails.
      const jobs = await this.#source.take(count).catch(() => sleep(RETRY_MS, []));
      found = jobs.length > 0;
      for (const job of jobs) {
        const carrying = this.#carry(job).finally(() => this.#carrying.delete(carrying));
        this.#carrying.add(carrying);
      }
    }
  }

  /** Runs keys under one job until none is due, or the worker has no room for another. */
  async #carry(job: ActiveJob): Promise<void> {
    const { queue, quarantine, log } = this.#options;
    const forSuspects = this.#waiting.suspect && quarantine.isFree;
    const slot: Slot = { id: randomUUID(), job, forSuspects, sequence: 0, run: undefined };
    this.#waiting.suspect = false;
    this.#slots.add(slot);
    try {
      let isHeld = this.#options.lease.heldFromNow();
      const first = this.#mayStart ? this.#wish(slot) : undefined;
      // The call was meant for a worker that can answer it.
      if (!first) queue.jobs.add();
      let state = first && (await this.#persist(() => queue.begin(first)));
      while (state) {
        const [id, { key }] = [this.#idOf(slot), state];
        const end = await this.#run(slot, state, new Lease(isHeld));
        const next = this.#goesOn(slot) ? this.#wish(slot) : undefined;
        isHeld = this.#options.lease.heldFromNow();
        state = await this.#persist(() => queue.finish(id, key, end, next));
      }
    } catch (error) {
      // The next heartbeat shows Redis that the job has gone, and its key is queued again.
      if (!this.#stopping) log.error({ err: error }, 'A run could not be recorded');
    }
    this.#slots.delete(slot);
    this.#wake?.();
    await job.end();
  }

  #goesOn({ job }: Slot): boolean {
    const slots = this.#slots;
    // A backlog would keep every slot for itself, and a suspect needs a fresh one.
    if (this.#waiting.suspect && slots.isFull) return false;
    return this.#mayStart && job.runs.length < MAX_RUNS_IN_JOB && this.#headroom.starts(slots.size - 1) > 0;
  }

  #wish(slot: Slot): Wish {
    slot.sequence++;
    this.#headroom.noteStart();
    const avoid = this.#slots.avoided(this.#slots.size - 1);
    return { id: this.#idOf(slot), avoid, suspect: slot.forSuspects || undefined, rateLimit: this.#rateLimit };
  }

  #idOf({ id: job, sequence }: Slot): RunId {
    const { id: worker, version } = this.#options.member;
    return { worker, version, job, sequence };
  }

  async #run(slot: Slot, state: RunState, lease: Lease): Promise<RunEnd> {
    const { queue } = this.#options;
    const { key, causes, interruptions } = state;
    const id = this.#idOf(slot);
    const shown: JobRun = { object: key, causes: [...new Set(causes.map(({ type }) => type))], result: 'running' };
    slot.run = { key, lease, wasInterrupted: interruptions > 0 };
    // The run's first request goes out before the label does. Later runs of the job are labelled by the heartbeat.
    if (slot.job.runs.push(shown) === 1) setImmediate(() => slot.job.label());
    queue.batcher.gatherMs = Math.min(MAX_GATHER_MS, Math.floor(this.#slots.size / RUNS_PER_GATHER_MS));
    if (this.#abortReason) lease.abort(this.#abortReason);
    let subscribed: string[] | undefined;
    const subscribe = async (topic: string): Promise<Stamp> => {
      const changedAt = await this.#persist(() => queue.subscribe(id, topic));
      if (changedAt === null) lease.lose();
      if (changedAt === null || lease.lost) throw new LeaseLostError();
      (subscribed ??= []).push(topic);
      return changedAt;
    };
    const end = await this.#options.run({ ...state, lease, subscribe });
    Object.assign(shown, { result: end.record.result, reason: end.record.reason });
    slot.run = undefined;
    return { ...end, subscribed };
  }

  /** An outage of Redis is waited out, so that it never counts as a failure of the object. */
  async #persist<Result>(operation: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await operation();
      } catch (error) {
        if (error instanceof OperationError || this.#abortReason) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  #checkRuns(): void {
    this.#options.lease.want();
    for (const { run } of this.#slots) run?.lease.check();
    if (this.#slots.size === 0) this.#options.queue.batcher.gatherMs = 0;
    if (this.#slots.isCrowded) this.#membership.beatNow();
  }

  #describe(): ReturnType<MembershipOptions['describe']> {
    const slots = this.#slots;
    for (const { job } of slots) job.label();
    const { concurrency } = this.#options.controller;
    return {
      detail: {
        running: this.running,
        concurrency,
        shortOf: this.#headroom.shortage,
        stopping: this.#stopping || undefined,
      },
      held: Object.fromEntries(slots.values().map(({ id, sequence, run }) => [id, run ? sequence : 0])),
      avoid: slots.isCrowded ? slots.avoided(slots.size) : undefined,
    };
  }

  #heard({ unknownJobs, wantsRecount, hasSuspects, hasKeyOutside }: Heartbeat, held: Record<string, number>): void {
    const { queue, quarantine } = this.#options;
    for (const { id, sequence, run } of this.#slots)
      if (unknownJobs.includes(id) && held[id] === sequence) run?.lease.lose();
    if (!this.#mayStart) return;
    if (wantsRecount) queue.recountJobs().catch(() => undefined);
    this.#waiting = { suspect: hasSuspects && quarantine.isFree, outside: hasKeyOutside };
    if (this.#waiting.suspect && !this.#slots.isFull) queue.jobs.add();
    this.#wake?.();
  }
}
