import type { z } from 'zod';

/** A mistake in a flag, setting, file or definition. The command prints its message alone and exits. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}

export interface ReconcileErrorOptions {
  /** A CamelCase word for the condition and the Event. */
  reason: string;
  message: string;
  /** Do not retry until the object, or something it owns or read, changes. */
  permanent?: boolean;
  /** The path of the field at fault, such as `spec.ttl`. */
  field?: string;
  /** The object at fault, as `Kind/namespace/name`, when it is not the one being reconciled. */
  object?: string;
  cause?: unknown;
}

/** A failure with a name. Any other error that a handler throws is reported as `ReconcileFailed`. */
export class ReconcileError extends Error {
  override readonly name: string = 'ReconcileError';
  readonly reason: string;
  readonly permanent: boolean;
  readonly field: string | undefined;
  readonly object: string | undefined;

  constructor({ reason, message, permanent = false, field, object, cause }: ReconcileErrorOptions) {
    super(message, cause === undefined ? undefined : { cause });
    this.reason = reason;
    this.permanent = permanent;
    this.field = field;
    this.object = object;
  }
}

/** The API server refused a request, or could not be reached (`status` 0, reason `ApiUnreachable`). */
export class ApiError extends ReconcileError {
  override readonly name = 'ApiError';
  readonly status: number;

  constructor(options: ReconcileErrorOptions & { status: number }) {
    super(options);
    this.status = options.status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `.catch()`: turns a 404 into `undefined`. */
export function ifAbsent(error: unknown): undefined {
  if (hasStatus(error, 404)) return undefined;
  throw error;
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** Where an error was thrown, without its message. */
export function framesOf(error: unknown): string[] | undefined {
  const frames = error instanceof Error ? error.stack?.replace(error.message, '') : undefined;
  return frames?.match(/(?<=^ {4})at .*/gm) ?? undefined;
}

/** `spec.items[0].name`, as kubectl prints a field. */
export function fieldPath(path: readonly PropertyKey[]): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${String(step)}`))
    .join('');
}

export function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${fieldPath(path)}: ${message}` : message)).join('; ');
}
