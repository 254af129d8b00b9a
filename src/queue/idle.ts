import { setTimeout } from 'node:timers/promises';
import type { WorkQueue } from './work-queue.ts';

const POLL_MS = 100;

/**
 * Resolves once these queues have had no demand for `quietMs`. Other workers' runs count, as one of them may be dead
 * and its runs need taking over. So does a Redis that cannot be asked.
 */
export async function untilIdle(queues: readonly WorkQueue[], quietMs: number): Promise<void> {
  const hasDemand = ({ redis, inspect }: WorkQueue): Promise<boolean> =>
    redis
      .promptly(() => inspect.status())
      .then(
        ({ demand }) => demand > 0,
        () => true,
      );
  for (let busyAt = performance.now(); ; await setTimeout(POLL_MS)) {
    if ((await Promise.all(queues.map(hasDemand))).includes(true)) busyAt = performance.now();
    else if (performance.now() - busyAt >= quietMs) return;
  }
}
