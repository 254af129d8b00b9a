import type { RunRecord } from './records.ts';
import type { WorkQueue } from './work-queue.ts';

/** How many times fell in each bucket. Buckets are a quarter of an octave wide, and add up across workers. */
type Spread = Record<string, number>;

interface Tally {
  runs: number;
  failures: number;
  wait: Spread;
  run: Spread;
}

export interface ActivityPoint {
  /** The end of the slot, in milliseconds since 1970. */
  at: number;
  runsPerSecond: number;
  failuresPerSecond: number;
  /** The median and the 95th percentile, or `null` if nothing ran. */
  waitMs: [number, number] | null;
  runMs: [number, number] | null;
}

/** lua/update.lua keeps entries for as long. */
const WINDOW_MS = 10 * 60 * 1000;
const SLOT_MS = 5000;
const FLUSH_MS = 1000;
const BUCKETS_PER_OCTAVE = 4;

/** Sums up a worker's runs for the charts, and stores one small entry a second while there are any. */
export class ActivityWriter {
  readonly #queue: WorkQueue;
  #tally: Tally | undefined;

  constructor(queue: WorkQueue) {
    this.#queue = queue;
  }

  add({ result, waitedMs, durationMs }: RunRecord): void {
    if (!this.#tally) setTimeout(() => this.#flush(), FLUSH_MS).unref();
    const tally = (this.#tally ??= emptyTally());
    tally.runs++;
    if (result === 'failed' || result === 'stalled') tally.failures++;
    count(tally.wait, bucketOf(waitedMs), 1);
    count(tally.run, bucketOf(durationMs), 1);
  }

  #flush(): void {
    const tally = JSON.stringify(this.#tally);
    this.#tally = undefined;
    // A gap in a chart is better than commands that pile up during an outage, which the heartbeat reports.
    if (!this.#queue.redis.problem) this.#queue.addActivity(tally).catch(() => undefined);
  }
}

/** The last ten minutes of all workers' runs. Each read fetches only the entries that are new. */
export class ActivityReader {
  readonly #queue: WorkQueue;
  readonly #slots = new Map<number, Tally>();
  #lastId = '0-0';

  constructor(queue: WorkQueue) {
    this.#queue = queue;
  }

  /** Only slots that are over, as one that is still filling would read as a drop in the rate. */
  async points(now: number): Promise<ActivityPoint[]> {
    await this.#catchUp();
    const end = slotOf(now);
    for (const slot of this.#slots.keys()) if (slot < end - WINDOW_MS) this.#slots.delete(slot);
    return Array.from({ length: WINDOW_MS / SLOT_MS }, (_, index) => {
      const slot = end - WINDOW_MS + index * SLOT_MS;
      const { runs, failures, wait, run } = this.#slots.get(slot) ?? emptyTally();
      return {
        at: slot + SLOT_MS,
        runsPerSecond: (runs * 1000) / SLOT_MS,
        failuresPerSecond: (failures * 1000) / SLOT_MS,
        waitMs: runs ? [quantile(wait, runs * 0.5), quantile(wait, runs * 0.95)] : null,
        runMs: runs ? [quantile(run, runs * 0.5), quantile(run, runs * 0.95)] : null,
      };
    });
  }

  async #catchUp(): Promise<void> {
    const from = this.#lastId;
    const entries = await this.#queue.inspect.activityAfter(from);
    // Another request has counted these meanwhile.
    if (from !== this.#lastId) return;
    for (const [id, [, text]] of entries) {
      const slot = slotOf(Number.parseInt(id));
      const entry = JSON.parse(text!) as Tally;
      const tally = this.#slots.get(slot) ?? emptyTally();
      tally.runs += entry.runs;
      tally.failures += entry.failures;
      for (const measure of ['wait', 'run'] as const) {
        for (const [bucket, times] of Object.entries(entry[measure])) count(tally[measure], bucket, times);
      }
      this.#slots.set(slot, tally);
      this.#lastId = id;
    }
  }
}

function emptyTally(): Tally {
  return { runs: 0, failures: 0, wait: {}, run: {} };
}

function slotOf(time: number): number {
  return time - (time % SLOT_MS);
}

function bucketOf(milliseconds: number): number {
  return Math.round(BUCKETS_PER_OCTAVE * Math.log2(Math.max(0, milliseconds) + 1));
}

function count(spread: Spread, bucket: number | string, times: number): void {
  spread[bucket] = (spread[bucket] ?? 0) + times;
}

/** Keys that are whole numbers come in ascending order. */
function quantile(spread: Spread, rank: number): number {
  let passed = 0;
  const [bucket] = Object.entries(spread).find(([, times]) => (passed += times) >= rank)!;
  return Math.round(2 ** (Number(bucket) / BUCKETS_PER_OCTAVE) - 1);
}
