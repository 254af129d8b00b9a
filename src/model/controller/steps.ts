import { type ApiError, hasStatus, messageOf, ReconcileError, type ReconcileErrorOptions } from '../resource/errors.ts';

/** A step's failure. The message starts with the step's name, if it has one, and `cause` is what the step threw. */
export class StepError extends ReconcileError {}

/** What every failure of these steps is reported with. By default each keeps its own `reason` and `permanent`. */
export type StepsOptions = Partial<Pick<ReconcileErrorOptions, 'reason' | 'permanent'>>;

type Work<T> = () => T | Promise<T>;
type Step<T> = [work: Work<T>] | [name: string | undefined, work: Work<T>];

/** Runs the parts of one reconcile. The methods are bound, so they can be destructured. */
export interface Steps {
  /**
   * Runs a step that the later ones need, and throws a `StepError` if it fails. A conflict (409) is thrown as it is,
   * because the engine answers one by running the object again, without reporting a failure.
   */
  step<T>(this: void, ...step: Step<T>): Promise<T>;
  /**
   * Runs a step that the others can do without. If it throws, the result is `undefined`. A failure is added to
   * `failures`, and a conflict is kept for `throwFailures` or `throwConflict`, one of which must follow.
   */
  attempt<T>(this: void, ...step: Step<T>): Promise<T | undefined>;
  /** The failures of `attempt` so far, in the order in which they happened. */
  readonly failures: readonly StepError[];
  /**
   * Throws one error that lists all `failures`, if there are any. It is permanent only if each of them is. A conflict
   * is thrown in its place, so that the write is retried at once. That next run reports the failures that remain.
   */
  throwFailures(this: void): void;
  /** Throws the conflict that an `attempt` met, if any. It is for a handler that reports `failures` in its own way. */
  throwConflict(this: void): void;
}

/** Call it once in each run, since it remembers failures. */
export function createSteps(options: StepsOptions = {}): Steps {
  const failures: StepError[] = [];
  let conflict: ApiError | undefined;

  function throwConflict(): void {
    if (conflict) throw conflict;
  }

  function failureOf(name: string | undefined, cause: unknown): StepError {
    const known = cause instanceof ReconcileError ? cause : undefined;
    return new StepError({
      reason: options.reason ?? known?.reason ?? 'ReconcileFailed',
      permanent: options.permanent ?? known?.permanent,
      message: name ? `${name}: ${messageOf(cause)}` : messageOf(cause),
      field: known?.field,
      object: known?.object,
      cause,
    });
  }

  return {
    failures,
    async step(...step) {
      const [name, work] = withName(step);
      try {
        return await work();
      } catch (cause) {
        throw hasStatus(cause, 409) ? cause : failureOf(name, cause);
      }
    },
    async attempt(...step) {
      const [name, work] = withName(step);
      try {
        return await work();
      } catch (cause) {
        if (hasStatus(cause, 409)) conflict ??= cause;
        else failures.push(failureOf(name, cause));
        return undefined;
      }
    },
    throwConflict,
    throwFailures() {
      throwConflict();
      // Steps may run concurrently. Without sorting, the same failures could give a new status on every run.
      const sorted = failures.toSorted((a, b) => Number(a.message > b.message) - Number(a.message < b.message));
      const [first] = sorted;
      if (!first) return;
      throw new ReconcileError({
        reason: first.reason,
        message: [...new Set(sorted.map(messageOf))].join('; '),
        permanent: failures.every(({ permanent }) => permanent),
        cause: first.cause,
      });
    },
  };
}

function withName<T>(step: Step<T>): [name: string | undefined, work: Work<T>] {
  return step.length === 1 ? [undefined, step[0]] : step;
}
