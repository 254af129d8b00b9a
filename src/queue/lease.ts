import { ReconcileError } from '../resource/errors.ts';

export class LeaseLostError extends ReconcileError {
  constructor() {
    super({ reason: 'LeaseLost', message: 'The run lost its lease, and another worker may have taken over' });
  }
}

/** A run gives up at this share of its lease, so it has stopped by the time that a successor can start. */
const SAFE_SHARE = 0.8;

/** A run's right to act. BullMQ neither aborts a handler that loses its lock nor notices a renewal that hangs. */
export class Lease {
  readonly #controller = new AbortController();
  readonly #loss = new AbortController();
  readonly #durationMs: number;
  #validUntil = Infinity;

  constructor(durationMs: number) {
    this.#durationMs = durationMs;
  }

  /** Aborted when the lease is lost, or by `abort`. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Aborted only when the lease is lost. */
  get lossSignal(): AbortSignal {
    return this.#loss.signal;
  }

  /** Reads the clock, as a process that was frozen may get here before its timers do. */
  get lost(): boolean {
    if (performance.now() > this.#validUntil) this.lose();
    return this.#loss.signal.aborted;
  }

  /** `askedAt` is when the renewal was sent: the lock may have been set at any time after that. */
  renewed(askedAt: number): void {
    if (!this.lost) this.#validUntil = askedAt + SAFE_SHARE * this.#durationMs;
  }

  lose(): void {
    if (this.#loss.signal.aborted) return;
    this.#loss.abort(new LeaseLostError());
    this.#controller.abort(this.#loss.signal.reason);
  }

  /** Stops the handler while the lease is still good, so the run can be reported. */
  abort(reason: Error): void {
    this.#controller.abort(reason);
  }
}
