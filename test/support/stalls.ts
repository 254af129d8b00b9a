import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { TestContext } from 'vitest';

/**
 * For a promise that holds only within a time limit. The returned check fails as usual, unless the machine has stood
 * still for longer than `toleratedMs` since this call. The promise was then not put to the test, which is skipped.
 */
export function unlessStalled(toleratedMs: number, { skip, onTestFinished }: TestContext) {
  const delays = monitorEventLoopDelay({ resolution: 50 });
  delays.enable();
  onTestFinished(() => void delays.disable());
  return (check: () => void) => {
    try {
      check();
    } catch (error) {
      const stalledMs = Math.round(delays.max / 1e6);
      skip(stalledMs > toleratedMs, `The machine stood still for ${stalledMs} ms`);
      throw error;
    }
  };
}
