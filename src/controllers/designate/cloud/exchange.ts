import { guardedRequest, OutboundError, type OutboundRequest, type OutboundResponse, ReconcileError } from 'evenkeel';

export interface Reply extends Pick<OutboundResponse, 'status' | 'headers'> {
  /** Undefined when the body is not JSON, such as a proxy's error page. */
  json: unknown;
}

/** One JSON request to Keystone or Designate. It follows no redirect, and has 30 s and 16 MiB. */
export async function exchange(url: string, request: OutboundRequest, body?: object): Promise<Reply> {
  try {
    const response = await guardedRequest(url, {
      ...request,
      headers: { accept: 'application/json', ...(body && { 'content-type': 'application/json' }), ...request.headers },
      body: body && JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, json: parseJson(await response.text()) };
  } catch (error) {
    throw error instanceof OutboundError && error.reason === 'ResponseTooLarge' ? unreachable(error.message) : error;
  }
}

export function unreachable(message: string): ReconcileError {
  return new ReconcileError({ reason: 'Unreachable', message });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the body, which may echo a password.
    return undefined;
  }
}
