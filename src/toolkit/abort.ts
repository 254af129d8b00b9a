import { addAbortListener } from 'node:events';

/** Stops waiting for work that takes no signal itself. The work goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const listener = addAbortListener(signal, () => reject(signal.reason));
  return Promise.race([promise, aborted]).finally(() => listener[Symbol.dispose]());
}
