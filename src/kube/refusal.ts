import { ApiError } from '../model/resource/errors.ts';
import type { Reply } from './transport.ts';

/** The API server's own error body. A proxy, or a path that nothing serves, answers with plain text. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; causes?: { field?: string; reason?: string; message?: string }[] };
}

export interface Attempt {
  verb: string;
  /** `Kind/namespace/name`, or the kind alone. */
  object: string;
  /** The reply may repeat what was sent, so it is not quoted. */
  confidential?: boolean;
}

const MAX_MESSAGE_LENGTH = 2000;
/** A field's value that is longer than this is left out of a message, so that the cause after it stays. */
const MAX_VALUE_LENGTH = 200;
const NAMESPACE_TERMINATING = 'NamespaceTerminating';
export const DISRUPTION_BUDGET = 'DisruptionBudget';
/** Causes that say more than the reason of their reply does. */
const TELLING_CAUSES = [NAMESPACE_TERMINATING, DISRUPTION_BUDGET];

/** Whether this error, or one behind it, is the refusal to create an object because its namespace is being deleted. */
export function isTerminating(error: unknown, namespace: string | undefined): boolean {
  if (!(error instanceof Error)) return false;
  const isRefusal = error instanceof ApiError && error.reason === NAMESPACE_TERMINATING;
  return isRefusal
    ? [namespace, undefined].includes(error.object?.split('/')[1])
    : isTerminating(error.cause, namespace);
}

/** A write had fields that the kind's schema lacks. The code is 422, whichever one the API server chose. */
export class UnknownFieldError extends ApiError {
  readonly fields: readonly string[];

  constructor(fields: readonly string[], { verb, object }: Attempt) {
    const named = fields.join(', ').slice(0, MAX_MESSAGE_LENGTH);
    const message = `Cannot ${verb} ${object}: the API server does not know ${named}. Check the spelling, and that the installed CRD is up to date`;
    super({ status: 422, reason: 'UnknownField', message, field: fields[0], object });
    this.fields = fields;
  }
}

/** The API server names them only in its message, where a refused patch has them after a copy of the whole object. */
function unknownFieldsIn(message: string): string[] {
  const strict = message.lastIndexOf('strict decoding error: ');
  const found =
    strict < 0
      ? message.matchAll(/(?<=\s)\.(\S+): field not declared in schema/g)
      : message.slice(strict).matchAll(/unknown field "((?:[^"\\]|\\.)*)"/g);
  return Array.from(found, ([, field]) => field!);
}

/** The value goes whole, since a part of a secret would not be recognised and masked. */
function withoutLongValues(message: string, details: Status['details']): string {
  return (details?.causes ?? []).reduce((text, cause) => {
    const [, value = ''] = /^Invalid value: (\S*\{.*\}|\[.*\]|"(?:[^"\\]|\\.)*"): /s.exec(cause.message ?? '') ?? [];
    return value.length > MAX_VALUE_LENGTH ? text.replace(value, '(left out)') : text;
  }, message);
}

/** It goes first, as the API server's list of the missing rights can be cut short. */
function remedyFor(message: string): string {
  return message.includes('is attempting to grant RBAC permissions')
    ? "a worker can grant only what it holds, so add these rules, or `bind` on the role, to the controller's permissions. "
    : '';
}

export function statusOf({ status, text }: Pick<Reply, 'status' | 'text'>): Status {
  try {
    return { ...(JSON.parse(text) as Status), code: status };
  } catch {
    return { code: status, message: text.trim() };
  }
}

export function refusal(
  { code = 500, reason, message = '', details }: Status,
  { verb, object, confidential }: Attempt,
): ApiError {
  const unknown = unknownFieldsIn(message);
  if (unknown.length > 0) return new UnknownFieldError(unknown, { verb, object });
  const fields = details?.causes?.flatMap(({ field }) => field || []) ?? [];
  const detail = confidential
    ? [reason, fields.join(', ')].filter(Boolean).join(' at ')
    : withoutLongValues(message, details).slice(0, MAX_MESSAGE_LENGTH);
  return new ApiError({
    status: code,
    reason:
      TELLING_CAUSES.find((name) => details?.causes?.some((cause) => cause.reason === name)) ?? (reason || 'ApiError'),
    message: `Cannot ${verb} ${object} (${code}): ${remedyFor(message)}${detail}`,
    field: fields[0],
    object,
  });
}
