import { ReconcileError } from '../model/resource/errors.ts';

export class LeaseLostError extends ReconcileError {
  constructor() {
    super({ reason: 'LeaseLost', message: 'The run lost its lease, and another worker may have taken over' });
  }
}

/** One run's right to act. It is lost with its worker's lease, and never comes back. */
export class Lease {
  readonly #controller = new AbortController();
  readonly #loss = new AbortController();
  readonly #isHeld: () => boolean;

  constructor(isHeld: () => boolean) {
    this.#isHeld = isHeld;
  }

  /** Aborted when the lease is lost, or by `abort`. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Aborted only when the lease is lost. */
  get lossSignal(): AbortSignal {
    return this.#loss.signal;
  }

  check(): void {
    if (!this.#isHeld()) this.lose();
  }

  get lost(): boolean {
    this.check();
    return this.#loss.signal.aborted;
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
