import type { RedisSettings } from './address.ts';

/** What a worker gives the thread that renews its leases. */
export interface LeaseThreadData {
  redis: RedisSettings;
  worker: string;
  leaseMs: number;
  /** By controller, the memory behind its `LeaseState`. */
  leases: Record<string, SharedArrayBuffer>;
}

/** The cells of the shared memory. Each holds a moment of `monotonicMs`, or 0. */
const CELLS = {
  /** The last sign of life from the handlers' thread. 0 while it does not want the lease. */
  wantedAt: 0,
  /** Until when runs may go on. */
  validUntil: 1,
  /** When Redis was last found not to have the lease any more. Runs from before then are somebody else's. */
  regainedAt: 2,
};

/** The same in every thread, which `performance.now()` is not. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** One lease as both threads see it. It is shared memory, because a busy thread reads no messages. */
export class LeaseState {
  readonly buffer: SharedArrayBuffer;
  readonly #cells: BigInt64Array;

  constructor(buffer = new SharedArrayBuffer(Object.keys(CELLS).length * BigInt64Array.BYTES_PER_ELEMENT)) {
    this.buffer = buffer;
    this.#cells = new BigInt64Array(buffer);
  }

  get(cell: keyof typeof CELLS): number {
    return Number(Atomics.load(this.#cells, CELLS[cell]));
  }

  set(cell: keyof typeof CELLS, moment: number): void {
    Atomics.store(this.#cells, CELLS[cell], BigInt(Math.floor(moment)));
  }
}
