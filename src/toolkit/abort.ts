import { addAbortListener } from 'node:events';
import { setTimeout } from 'node:timers/promises';

/** Stops waiting for work that takes no signal itself. The work goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const listener = addAbortListener(signal, () => reject(signal.reason));
  return Promise.race([promise, aborted]).finally(() => listener[Symbol.dispose]());
}

/** Whether the work ends within `ms`. If not, it goes on. */
export async function inTime(work: Promise<unknown> | undefined, ms: number): Promise<boolean> {
  const waited = new AbortController();
  try {
    return await Promise.race([
      Promise.resolve(work).then(() => true),
      setTimeout(ms, false, { signal: waited.signal }),
    ]);
  } finally {
    waited.abort();
  }
}
