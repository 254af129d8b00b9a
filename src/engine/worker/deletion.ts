import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Primary, PrimaryGoneError } from './primary.ts';

/** How long the object counts as live after it was seen to be. Most runs are shorter, and so never ask. */
const TRUSTED_MS = 1000;

/** Holds the `Deletion` of the run whose effect is under way. */
const effects = new AsyncLocalStorage<Deletion>();

/** Finds out whether the object of a long `reconcile` has been deleted since the run read it. It is idle in `finalize`. */
export class Deletion {
  readonly #primary: Primary;
  #controller: AbortController | undefined;
  #seenAt = performance.now();
  #asking: Promise<void> | undefined;
  #reconciling = false;
  #polling = false;

  constructor(primary: Primary) {
    this.#primary = primary;
  }

  /** Only a run that takes the signal pays for watching. */
  get signal(): AbortSignal {
    if (!this.#polling) void this.#poll();
    return (this.#controller ??= new AbortController()).signal;
  }

  async during<T>(reconcile: () => T): Promise<Awaited<T>> {
    this.#reconciling = true;
    try {
      return await reconcile();
    } catch (error) {
      // Libraries throw errors of their own for an aborted signal, and none of them is a failure of the object.
      throw this.#controller?.signal.reason ?? error;
    } finally {
      this.#reconciling = false;
    }
  }

  /** Throws if the object is being deleted. Call it before starting something new. */
  async refuse(): Promise<void> {
    if (!this.#reconciling || effects.getStore() === this) return;
    await this.#look();
    this.#controller?.signal.throwIfAborted();
  }

  /** Whatever an effect does is part of finishing it, and is not refused. */
  finish<T>(effect: () => T): T {
    return effects.run(this, effect);
  }

  async #look(): Promise<void> {
    // A task has no stored object that could be deleted.
    if (this.#primary.detached) return;
    // A write to the object may have found out already.
    if (this.#primary.missed || this.#primary.metadata.deletionTimestamp) return this.#abort();
    if (performance.now() - this.#seenAt < TRUSTED_MS) return;
    await (this.#asking ??= this.#ask().finally(() => (this.#asking = undefined)));
  }

  async #ask(): Promise<void> {
    const sentAt = performance.now();
    if (await this.#primary.isLive()) this.#seenAt = sentAt;
    else this.#abort();
  }

  #abort(): void {
    (this.#controller ??= new AbortController()).abort(new PrimaryGoneError());
  }

  async #poll(): Promise<void> {
    this.#polling = true;
    while (this.#reconciling && !this.#controller?.signal.aborted) {
      await sleep(TRUSTED_MS, undefined, { ref: false });
      // An API server that is away says nothing about the object, and the next round asks again.
      if (this.#reconciling) await this.#look().catch(() => undefined);
    }
  }
}
