import { getHeapStatistics } from 'node:v8';

const TICK_MS = 25;
/** A tick that comes later than this means that the handlers have more to compute than the event loop can carry. */
const LATE_MS = 150;
/** Starts in the first tick of a burst. Few, because nothing is known yet of what they cost. */
const FIRST_ALLOWANCE = 8;
/** How much of an allowance that went unused is kept for the next tick. */
const DECAY = 0.9;
/** Past these shares of the heap's limit and of the container's, memory is short. */
const MEMORY_SHARES = { heap: 0.6, container: 0.8 };
/** So that a worker whose memory is always short still gets on, even past a run that hangs. */
const RUNS_WHILE_SHORT = 4;

/**
 * How many runs a worker may start now without taking on more than its event loop and memory can carry. The allowance
 * for each tick doubles while it is used up and ticks come on time, and shrinks in proportion when one comes late.
 */
export class Headroom {
  readonly #onTick: () => void;
  readonly #containerBytes = process.constrainedMemory() || Infinity;
  #allowance = FIRST_ALLOWANCE;
  #started = 0;
  #memoryIsShort = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(onTick: () => void) {
    this.#onTick = onTick;
  }

  /** What keeps runs from starting, if anything does. */
  get shortage(): 'memory' | 'cpu' | undefined {
    if (this.#memoryIsShort) return 'memory';
    return this.#allowance < FIRST_ALLOWANCE ? 'cpu' : undefined;
  }

  starts(running: number): number {
    const left = Math.floor(this.#allowance - this.#started);
    return Math.max(0, this.#memoryIsShort ? Math.min(left, RUNS_WHILE_SHORT - running) : left);
  }

  noteStart(): void {
    this.#started++;
    if (!this.#timer) this.#schedule();
  }

  #schedule(): void {
    const since = performance.now();
    this.#timer = setTimeout(() => this.#tick(performance.now() - since), TICK_MS).unref();
  }

  #tick(elapsedMs: number): void {
    const [allowance, started] = [this.#allowance, this.#started];
    this.#allowance =
      elapsedMs > LATE_MS
        ? Math.max(1, (started * LATE_MS) / elapsedMs)
        : Math.min(2 * allowance, Math.max(FIRST_ALLOWANCE, 2 * started, DECAY * allowance));
    this.#started = 0;
    this.#memoryIsShort = this.#measureMemory();
    this.#timer = undefined;
    // An idle worker needs no ticks.
    if (started > 0 || this.#allowance !== FIRST_ALLOWANCE || this.#memoryIsShort) this.#schedule();
    this.#onTick();
  }

  #measureMemory(): boolean {
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    return (
      used > MEMORY_SHARES.heap * limit || process.memoryUsage.rss() > MEMORY_SHARES.container * this.#containerBytes
    );
  }
}
