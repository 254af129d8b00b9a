import { parseKey } from '../model/resource/object.ts';
import type { ActiveJob } from './jobs.ts';
import type { Lease } from './lease.ts';

/** One of a worker's `concurrency` places, while a job is in it. */
export interface Slot {
  /** Not the job's own ID, because BullMQ may give a job out twice. */
  readonly id: string;
  readonly job: ActiveJob;
  /** It runs suspects, and nothing else. */
  readonly forSuspects: boolean;
  sequence: number;
  /** From the start of a run until its handler is done. */
  run: { key: string; lease: Lease; wasInterrupted: boolean } | undefined;
}

/** One slot in eight, and at most this many, is kept for namespaces that hold none. */
const MAX_RESERVED = 8;

/** A worker's slots for one controller. A namespace of hung handlers cannot fill them all. */
export class Slots extends Set<Slot> {
  readonly #concurrency: number;
  readonly #unreserved: number;

  constructor(concurrency: number, namespaced: boolean) {
    super();
    this.#concurrency = concurrency;
    this.#unreserved = concurrency - (namespaced ? Math.min(MAX_RESERVED, Math.floor(concurrency / 8)) : 0);
  }

  get runs(): NonNullable<Slot['run']>[] {
    return [...this].flatMap(({ run }) => run ?? []);
  }

  /** How many are free for any key. */
  get open(): number {
    return Math.max(0, this.#unreserved - this.size);
  }

  get isFull(): boolean {
    return this.size >= this.#concurrency;
  }

  /** Whether the free ones are all reserved. */
  get isCrowded(): boolean {
    return this.open === 0 && !this.isFull;
  }

  /** The namespaces that may not have the next run, if `others` slots are in use beside the one that would take it. */
  avoided(others: number): string[] | undefined {
    if (others < this.#unreserved) return undefined;
    return [...new Set(this.runs.map(({ key }) => parseKey(key).namespace ?? ''))];
  }
}

/**
 * Keeps suspects apart across all the controllers of one process, which a crash takes down together. A suspect also
 * waits for the runs that an earlier crash interrupted, so that it does not take them down again.
 */
export class Quarantine {
  readonly members = new Set<Slots>();

  get isFree(): boolean {
    return this.members
      .values()
      .every((slots) => slots.values().every((slot) => !slot.forSuspects && !slot.run?.wasInterrupted));
  }
}
