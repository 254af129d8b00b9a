import { addAbortListener } from 'node:events';
import { setTimeout } from 'node:timers/promises';

/** Stops waiting for work that takes no signal itself. The work goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const listener = addAbortListener(signal, () => reject(signal.reason));
  return Promise.race([promise, aborted]).finally(() => listener[Symbol.dispose]());
}

/** Stops waiting after a time, and gives `undefined`. The work itself goes on. */
export async function within<Value>(limitMs: number, work: Promise<Value>): Promise<Value | undefined> {
  const ended = new AbortController();
  try {
    return await Promise.race([work, setTimeout(limitMs, undefined, ended)]);
  } finally {
    ended.abort();
  }
}

/** As `within`, for work that gives no value. */
export async function inTime(work: Promise<unknown> | undefined, ms: number): Promise<boolean> {
  const ended = Promise.resolve(work).then(() => true);
  return (await within(ms, ended)) ?? false;
}
