import type { Worker as Thread } from 'node:worker_threads';
import type { RedisSettings } from './address.ts';
import { LeaseState, type LeaseThreadData, monotonicMs } from './lease-state.ts';
import { takeLeaseThread } from './thread-start.ts';

/** After Redis has lost its data, the other processes get this long to tell it again which release is current. */
const SETTLING_MS = 1500;
const RESTART_MS = 1000;

/** A worker's right to run one controller's objects. lease-thread.ts renews it. */
export class WorkerLease {
  readonly state = new LeaseState();
  /** Called when Redis first grants it. */
  onGranted: (() => void) | undefined;
  readonly #renewNow: () => void;

  constructor(renewNow: () => void) {
    this.#renewNow = renewNow;
  }

  /** Call it often: the lease is renewed only while the handlers' thread shows signs of life. */
  want(): void {
    const isFirst = this.state.get('wantedAt') === 0;
    this.state.set('wantedAt', monotonicMs());
    if (isFirst) this.#renewNow();
  }

  release(): void {
    this.state.set('wantedAt', 0);
  }

  get allowsStarts(): boolean {
    const now = monotonicMs();
    return now < this.state.get('validUntil') && now > this.state.get('regainedAt') + SETTLING_MS;
  }

  /** Returns a test of whether the lease has held from now on. It reads the clock, as a frozen process runs no timers. */
  heldFromNow(): () => boolean {
    const { state } = this;
    const regainedAt = state.get('regainedAt');
    return () => monotonicMs() < state.get('validUntil') && state.get('regainedAt') === regainedAt;
  }
}

export interface LeaseKeeperOptions {
  redis: RedisSettings;
  worker: string;
  leaseMs: number;
  controllers: readonly string[];
  onError: (error: unknown) => void;
}

/** The thread that renews all of one worker's leases. It connects at once, and writes nothing until a lease is wanted. */
export class LeaseKeeper {
  /** By controller. */
  readonly leases: ReadonlyMap<string, WorkerLease>;
  readonly #options: LeaseKeeperOptions;
  #thread: Thread;
  #restart: NodeJS.Timeout | undefined;

  constructor(options: LeaseKeeperOptions) {
    const renewNow = (): void => this.#thread.postMessage('renew');
    this.#options = options;
    this.leases = new Map(options.controllers.map((name) => [name, new WorkerLease(renewNow)]));
    this.#thread = this.#startThread();
  }

  async stop(): Promise<void> {
    await this.#thread.terminate();
    clearTimeout(this.#restart);
  }

  #startThread(): Thread {
    const { redis, worker, leaseMs, onError } = this.#options;
    const leases = Object.fromEntries(this.leases.entries().map(([name, { state }]) => [name, state.buffer]));
    const thread = takeLeaseThread();
    thread.postMessage({ redis, worker, leaseMs, leases } satisfies LeaseThreadData);
    thread.on('message', () => this.leases.forEach((lease) => lease.onGranted?.()));
    thread.on('error', (error) => {
      // Its connection has closed, so Redis will soon give this worker's keys to others.
      for (const { state } of this.leases.values()) state.set('validUntil', Math.min(state.get('validUntil'), 1));
      onError(error);
      this.#restart = setTimeout(() => (this.#thread = this.#startThread()), RESTART_MS).unref();
    });
    thread.unref();
    return thread;
  }
}
