import { ApiError } from '../resource/errors.ts';
import type { Reply } from './transport.ts';

/** The API server's own error body. A proxy, or a path that nothing serves, answers with plain text. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; causes?: { field?: string }[] };
}

export interface Attempt {
  verb: string;
  /** `Kind/namespace/name`, or the kind alone. */
  object: string;
  /** The reply may repeat what was sent, so it is not quoted. */
  confidential?: boolean;
}

const MAX_MESSAGE_LENGTH = 2000;

export function statusOf({ status, text }: Reply): Status {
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
  const fields = details?.causes?.flatMap(({ field }) => field || []) ?? [];
  const detail = confidential
    ? [reason, fields.join(', ')].filter(Boolean).join(' at ')
    : message.slice(0, MAX_MESSAGE_LENGTH);
  return new ApiError({
    status: code,
    reason: reason || 'ApiError',
    message: `Cannot ${verb} ${object} (${code}): ${detail}`,
    field: fields[0],
    object,
  });
}
