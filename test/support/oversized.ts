import { once } from 'node:events';
import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { json } from 'node:stream/consumers';

/**
 * Announces a JSON body of this length, and gives the refusal. The body is never sent: the server hangs up on it, and a
 * client that is still writing may meet the reset before it has read the reply.
 */
export async function postOversized(url: string, bytes: number, { headers, ...options }: RequestOptions) {
  const request = (url.startsWith('https:') ? https : http).request(url, {
    ...options,
    method: 'POST',
    headers: { ...(headers as object), 'content-type': 'application/json', 'content-length': bytes },
  });
  request.flushHeaders();
  const [reply] = await once(request, 'response');
  request.on('error', () => undefined);
  return { status: reply.statusCode, ...((await json(reply)) as object) };
}
