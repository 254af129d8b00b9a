import { type AdmissionContext, ReconcileError } from 'evenkeel';

/** What is wrong with a value, thrown by code that does not know which field the value is from. */
export class BadValue extends Error {}

/** A fault in a spec. A webhook denies it, and a run reports it, since webhooks may be off. */
export class Rejection extends ReconcileError {
  readonly problem: string;

  constructor(field: string, problem: string) {
    super({ reason: 'Rejected', message: `${field} ${problem}`, field, permanent: true });
    this.problem = problem;
  }
}

export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof BadValue ? new Rejection(field, error.message) : error;
  }
}

/** The `Rejection` that `check` throws, if it throws one. */
export function rejectionOf(check: () => unknown): Rejection | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (error instanceof Rejection) return error;
    throw error;
  }
}

export function denyIfRejected(ctx: Pick<AdmissionContext, 'deny'>, check: () => unknown): void {
  const rejection = rejectionOf(check);
  if (rejection) ctx.deny(rejection.field ?? 'spec', rejection.problem);
}
