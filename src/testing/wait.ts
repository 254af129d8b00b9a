import { setTimeout } from 'node:timers/promises';

export interface WaitOptions {
  /** Default: 30 seconds. */
  timeoutMs?: number;
}

/** Polls until `probe` gives something truthy. On timeout it throws with what `explain` says. */
export async function until<T>(
  probe: () => T | Promise<T>,
  explain: () => string | Promise<string>,
  { timeoutMs = 30_000 }: WaitOptions = {},
): Promise<Exclude<T, false | undefined | null>> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    const value = await probe();
    if (value) return value as Exclude<T, false | undefined | null>;
    if (performance.now() > deadline) throw new Error(`Gave up after ${timeoutMs} ms. ${await explain()}`);
    await setTimeout(pauseMs);
  }
}
