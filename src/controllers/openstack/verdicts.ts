// How a step can end. Each verdict is the state of a condition, and says whether the pass goes on.
import { ApiError, messageOf, ReconcileError } from 'evenkeel';
import { type State, worstFirst } from './conditions.ts';

export interface Verdict extends State {
  /** The steps after this one do not run. */
  blocks?: boolean;
  /** The wait is for something that is watched, so this timer is only a safety net. */
  retrySeconds?: number | undefined;
  error?: ReconcileError | undefined;
}

export const notReached: Verdict = { status: 'Unknown', reason: 'Init', message: 'Not reached yet' };

export function ready(message: string): Verdict {
  return { status: 'True', reason: 'Ready', message };
}

/** Under way. The pass goes on. */
export function pending(message: string, retrySeconds?: number): Verdict {
  return { status: 'False', reason: 'Requested', severity: 'Info', message, retrySeconds };
}

/** Under way, and the later steps need it. */
export function blocked(message: string, retrySeconds?: number): Verdict {
  return { ...pending(message, retrySeconds), blocks: true };
}

/** Wrong until somebody acts, so trying again at once would not help. */
export function faulty(message: string, retrySeconds?: number): Verdict {
  return { status: 'False', reason: 'Error', severity: 'Warning', message, retrySeconds, blocks: true };
}

export function isReady({ status }: State): boolean {
  return status === 'True';
}

/** Turns an error into a verdict, so that what does not depend on this work can go on. */
export async function attempt(work: () => Verdict | Promise<Verdict>, subject?: string): Promise<Verdict> {
  try {
    return await work();
  } catch (cause) {
    // A conflict is not a failure: the engine starts the run again.
    if (cause instanceof ApiError && cause.status === 409) throw cause;
    const message = messageOf(cause);
    const error =
      cause instanceof ReconcileError ? cause : new ReconcileError({ reason: 'ReconcileFailed', message, cause });
    return { ...faulty(subject ? `${subject}: ${message}` : message), error };
  }
}

/** One verdict for several: as bad as the worst, naming all that is unmet, and retried as soon as any asks. */
export function combine(verdicts: readonly Verdict[], success: string): Verdict {
  const unmet = worstFirst(verdicts.filter((verdict) => !isReady(verdict)));
  if (!unmet[0]) return ready(success);
  const retries = unmet.flatMap(({ retrySeconds }) => retrySeconds ?? []);
  const errors = unmet.flatMap(({ error }) => error ?? []);
  return {
    ...unmet[0],
    message: unmet.map(({ message }) => message).join('; '),
    blocks: unmet.some(({ blocks }) => blocks),
    retrySeconds: retries.length > 0 ? Math.min(...retries) : undefined,
    error: errors.find(({ permanent }) => !permanent) ?? errors[0],
  };
}
