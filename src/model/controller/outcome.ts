import { type Duration, toMilliseconds } from '../resource/duration.ts';
import { type ReconcileError, SetupError } from '../resource/errors.ts';

interface Ending {
  readonly reason: string;
  readonly message: string;
  readonly requeueAfterMs?: number | undefined;
  readonly requeueAt?: Date | undefined;
}

/** What a handler returns. Returning nothing means `done()`. To fail, throw. */
export type Result = Ending & { readonly type: 'done' | 'waiting' };

/** How a run ended, as `report` sees it. Secret values are masked in `message`, and not in `error`. */
export type Outcome =
  | Result
  | (Ending & { readonly type: 'failed'; readonly permanent: boolean; readonly error: ReconcileError });

export interface ResultOptions {
  /** A CamelCase word for the `Ready` condition. */
  reason?: string;
  message?: string;
  /** Run again after this long, or sooner if something changes. */
  requeueAfter?: Duration;
  /** Run again at this time, or at once if it has passed. With `requeueAfter` too, the earlier one counts. */
  requeueAt?: Date;
}

export const DONE_REASON = 'Reconciled';

/** The object is as it should be. */
export function done({ reason = DONE_REASON, ...rest }: ResultOptions = {}): Result {
  return result('done', { reason, ...rest });
}

/** Not there yet, and nothing is wrong. A change to anything that the run owns or read starts the next run. */
export function waiting(options: ResultOptions & { reason: string }): Result {
  return result('waiting', options);
}

/** A handler may also return whatever its last call did, as `(widget, ctx) => ctx.apply(...)` does. */
export function isResult(value: unknown): value is Result {
  const { type, reason } = (value ?? {}) as Partial<Result>;
  return (type === 'done' || type === 'waiting') && typeof reason === 'string';
}

function result(
  type: Result['type'],
  { reason, message = '', requeueAfter, requeueAt }: ResultOptions & { reason: string },
): Result {
  if (requeueAt !== undefined && (!(requeueAt instanceof Date) || Number.isNaN(requeueAt.getTime())))
    throw new SetupError('requeueAt must be a valid Date.');
  const requeueAfterMs = requeueAfter === undefined ? undefined : toMilliseconds(requeueAfter, 'requeueAfter');
  return { type, reason, message, requeueAfterMs, requeueAt };
}

/** How long after `now` the result asks for the next run, if it asks for one. */
export function requeueDelayOf({ requeueAfterMs, requeueAt }: Result, now: number): number | undefined {
  if (!requeueAt) return requeueAfterMs;
  return Math.min(requeueAfterMs ?? Infinity, Math.max(0, requeueAt.getTime() - now));
}
