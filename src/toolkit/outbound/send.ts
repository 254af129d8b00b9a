import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { buffer, text } from 'node:stream/consumers';
import type { Dispatcher } from 'undici';
import { toMilliseconds } from '../../model/resource/duration.ts';
import { messageOf } from '../../model/resource/errors.ts';
import { unlessAborted } from '../abort.ts';
import { isPublicAddress, PrivateAddressError, publicAddressOf } from './addresses.ts';
import { admit, OutboundError } from './policy.ts';
import { poolFor, type Route } from './pools.ts';
import { proxyFor, unbracketed } from './proxy.ts';
import type { OutboundRequest, OutboundResponse } from './request.ts';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export async function send(target: string | URL, request: OutboundRequest): Promise<OutboundResponse> {
  const { method = 'GET', timeout = '30s', maxBytes = 16 * 2 ** 20, maxRedirects = 0 } = request;
  const timeoutMs = toMilliseconds(timeout, 'timeout');
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any(request.signal ? [deadline, request.signal] : [deadline]);
  const first = parseUrl(target);
  let url = first;
  const given = Object.fromEntries(
    Object.entries(request.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  );

  const explain = (error: unknown): unknown => {
    if (request.signal?.aborted) return request.signal.reason;
    if (error instanceof OutboundError) return error;
    if (error instanceof PrivateAddressError) {
      const remedy = `To use it, list it in ${request.allow.setting}.`;
      return new OutboundError('HostNotAllowed', `${url.hostname} is not a public address. ${remedy}`);
    }
    const cause = deadline.aborted ? `no whole answer within ${timeoutMs / 1000} s` : messageOf(error);
    return new OutboundError('Unreachable', `${url.origin}: ${cause}`);
  };

  async function* limited(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let size = 0;
    try {
      for await (const chunk of body) {
        size += chunk.length;
        if (size > maxBytes) {
          throw new OutboundError('ResponseTooLarge', `${url.origin} sent more than ${maxBytes} bytes.`);
        }
        yield chunk;
      }
    } catch (error) {
      throw explain(error);
    }
  }

  try {
    for (let redirects = 0; ; redirects++) {
      // Headers may hold credentials, which are for the first origin alone.
      const headers = url.origin === first.origin ? { ...basicAuth(first), ...given } : {};
      // undici heeds the signal only once it has a connection, which a proxy may hold back for minutes.
      const reply = await unlessAborted(sendOnce(url, { ...request, headers, signal }), signal);
      const { location } = reply.headers;
      if (!maxRedirects || method !== 'GET' || !REDIRECTS.has(reply.statusCode) || typeof location !== 'string') {
        // A body that nobody reads is aborted at the deadline, which must not become an uncaught error.
        const body = limited(reply.body.on('error', () => {}));
        return {
          status: reply.statusCode,
          headers: reply.headers,
          body,
          bytes: () => buffer(body),
          text: () => text(body),
          discard: () => reply.body.dump(),
        };
      }
      await reply.body.dump();
      if (redirects === maxRedirects) throw new Error(`more than ${maxRedirects} redirects`);
      url = parseUrl(location, url);
    }
  } catch (error) {
    throw explain(error);
  }
}

async function sendOnce(url: URL, request: OutboundRequest): Promise<Dispatcher.ResponseData> {
  const { allow, tls, method = 'GET', headers, body, signal } = request;
  const publicOnly = admit(url, allow) === 'public-only';
  // A literal address is never looked up, so the pool's check would not see it.
  const host = unbracketed(url.hostname);
  if (publicOnly && isIP(host) && !isPublicAddress(host)) throw new PrivateAddressError();
  const sendBy = (route: Route, origin: string, more = {}): Promise<Dispatcher.ResponseData> =>
    poolFor(route, tls).request({
      origin,
      path: url.pathname + url.search,
      method,
      headers: { 'user-agent': 'evenkeel', ...more, ...headers },
      body,
      signal,
    });

  const proxy = proxyFor(url, process.env);
  if (!proxy) return sendBy({ publicOnly }, url.origin);
  if (!publicOnly || isIP(host)) return sendBy({ proxy }, url.origin);
  // The proxy would look the name up again, and might be given a private address. So it gets the one that was checked.
  try {
    const address = await publicAddressOf(host);
    const origin = `https://${isIP(address) === 6 ? `[${address}]` : address}:${url.port || 443}`;
    return await sendBy({ proxy, servername: host }, origin, { host: url.host });
  } catch (cause) {
    if (cause instanceof PrivateAddressError) throw cause;
    const remedy = `If the proxy needs the name and not an address, list ${host} in ${allow.setting}.`;
    throw new Error(`${messageOf(cause)}. ${remedy}`, { cause });
  }
}

function parseUrl(target: string | URL, base?: URL): URL {
  const url = URL.parse(String(target), base?.href);
  if (!url) throw new OutboundError('HostNotAllowed', 'The URL is not valid. Write it as https://host/path.');
  return url;
}

function basicAuth({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}
