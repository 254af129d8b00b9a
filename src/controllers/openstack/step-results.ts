// How a step can end. Each result is the state of a condition, and says whether the later steps run.
import { createSteps, type ReconcileError, StepError } from 'evenkeel';
import { type Condition, type State, worstFirst } from './conditions.ts';

export interface StepResult extends State {
  /** The steps after this one do not run. */
  blocks?: boolean;
  /** When to run again. What the step waits for is watched, so this timer is only a safety net. */
  retrySeconds?: number | undefined;
  /** For a result that time alone will end, how long it holds. */
  lastsSeconds?: number;
  error?: ReconcileError | undefined;
  /** A further condition, which only informs. */
  notice?: Condition | undefined;
}

export const notReached: StepResult = { status: 'Unknown', reason: 'Init', message: 'Not reached yet' };

export function ready(message: string): StepResult {
  return { status: 'True', reason: 'Ready', message };
}

/** The step is in progress, and the later steps can run. */
export function pending(message: string, retrySeconds?: number): StepResult {
  return { status: 'False', reason: 'Requested', severity: 'Info', message, retrySeconds };
}

/** The step is in progress, and the later steps must wait for it. */
export function blocked(message: string, retrySeconds?: number): StepResult {
  return { ...pending(message, retrySeconds), blocks: true };
}

/** Something is wrong until a person fixes it, so an immediate retry would not help. The later steps do not run. */
export function faulty(message: string, retrySeconds?: number): StepResult {
  return { status: 'False', reason: 'Error', severity: 'Warning', message, retrySeconds, blocks: true };
}

/** Something is wrong until a person fixes it, but the later steps can run. */
export function warning(message: string): StepResult {
  return { ...faulty(message), blocks: false };
}

export function isReady({ status }: State): boolean {
  return status === 'True';
}

/** Turns an error into a result, so that what does not depend on this work can go on. */
export async function attempt(work: () => StepResult | Promise<StepResult>, name?: string): Promise<StepResult> {
  try {
    return await createSteps().step(name, work);
  } catch (error) {
    // Anything else is a conflict, after which the engine starts the run again.
    if (!(error instanceof StepError)) throw error;
    return { ...faulty(error.message), error };
  }
}

/**
 * Merges results into one that has the state of the worst, the messages of all that are not ready, and the earliest
 * retry.
 */
export function combine(results: readonly StepResult[], success: string): StepResult {
  const unmet = worstFirst(results.filter((result) => !isReady(result)));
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
