import { setTimeout } from 'node:timers/promises';
import type { Ledger } from '../queue/ledger.ts';
import type { Change, Member, PauseState, Sighting } from '../queue/records.ts';

export interface OutboxOptions {
  ledger: Ledger;
  member(): Member;
  pause(): PauseState | undefined;
  /** Every object as the watches see it now, or `undefined` while they cannot say. */
  sightings(): AsyncIterator<Sighting> | undefined;
  onDataLoss(): void;
}

/** Past this many unsent changes, one resync costs less than keeping them. */
const MAX_UNSENT = 20_000;
const BATCH = 200;
const HEARTBEAT_MS = 500;

/**
 * Carries one controller's changes to Redis, one batch at a time. While Redis is away they wait here, up to a limit.
 * Anything that may have been lost, here or there, is made good by a resync.
 */
export class Outbox {
  readonly #options: OutboxOptions;
  #unsent: Change[] = [];
  #resyncWanted = true;
  #resync: AsyncIterator<Sighting> | undefined;
  #count = 0;
  #heartbeatAt = -Infinity;
  #wake: (() => void) | undefined;

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  /** Whether Redis has everything that the watches have seen. */
  get drained(): boolean {
    return !this.#resyncWanted && !this.#resync && this.#unsent.length === 0;
  }

  get unsent(): number {
    return this.#unsent.length;
  }

  add(change: Change): void {
    if (this.#unsent.push(change) > MAX_UNSENT) {
      this.#unsent = [];
      this.#resyncWanted = true;
    }
    this.#wake?.();
  }

  resync(): void {
    this.#resyncWanted = true;
    this.#wake?.();
  }

  async run(signal: AbortSignal): Promise<void> {
    const heartbeat = setInterval(() => this.#wake?.(), HEARTBEAT_MS);
    signal.addEventListener('abort', () => clearInterval(heartbeat));
    while (!signal.aborted) {
      try {
        await this.#send();
      } catch {
        // The connection has reported it. Part of the batch may have been stored, and a resync needs none of it.
        this.#unsent = [];
        this.#resyncWanted = true;
        await setTimeout(HEARTBEAT_MS);
      }
      if (this.#resyncWanted) this.#startResync();
      if (!this.#resync && this.#unsent.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  #startResync(): void {
    const sightings = this.#options.sightings();
    if (!sightings) return;
    this.#resync = sightings;
    this.#resyncWanted = false;
  }

  async #send(): Promise<void> {
    const { ledger } = this.#options;
    if (this.#resyncWanted) this.#startResync();
    const sightings: Sighting[] = [];
    while (this.#resync && sightings.length < BATCH) {
      const next = await this.#resync.next();
      if (next.done) this.#resync = undefined;
      else sightings.push(next.value);
    }

    const member = this.#options.member();
    const expected = this.#count++;
    const counted = ledger.count(member.id, this.#count);
    // In every batch, and ahead of its requests: this may be the first to reach an empty Redis.
    const pause = this.#options.pause();
    const sent: unknown[] = [
      pause && ledger.pause(pause),
      ...this.#unsent.splice(0, BATCH).map((change) => ledger.change(change)),
      ...sightings.map((sighting) => ledger.resync(sighting)),
    ];
    if (performance.now() - this.#heartbeatAt >= HEARTBEAT_MS) {
      this.#heartbeatAt = performance.now();
      sent.push(ledger.heartbeat(member));
    }
    const [previous] = await Promise.all([counted, ...sent]);
    if (previous === expected || this.#resyncWanted) return;
    this.#resyncWanted = true;
    this.#options.onDataLoss();
  }
}
