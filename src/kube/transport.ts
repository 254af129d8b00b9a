import { setTimeout } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import { ApiError, messageOf } from '../resource/errors.ts';
import { type Credentials, CredentialSource } from './credentials.ts';
import { type ApiRequest, requestChannel } from './request-channel.ts';

/** Ends a caller's requests. `check` throws once no new request may start, even if the signal has yet to fire. */
export interface Guard {
  readonly signal: AbortSignal;
  check?(): void;
}

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  headers?: Record<string, string>;
  body?: string;
  guard?: Guard | undefined;
  /** Makes this a watch: it gets a connection of its own, and fails when it is silent for this long. */
  silenceMs?: number;
}

export interface Reply {
  status: number;
  text: string;
}

/** Past this, more requests at a time only queue inside the API server. */
const CONNECTIONS = 32;
/** The API server ends a request after 60 s. */
const REQUEST_TIMEOUT_MS = 65_000;
/** As in client-go. */
const MAX_RETRIES = 10;
const MAX_RETRY_AFTER_S = 60;

interface Pools {
  readonly tls: Credentials['tls'];
  readonly requests: Dispatcher;
  readonly watches: Dispatcher;
}

/** Kept-alive connections to the API server. Handles throttling, expired credentials and connections that went stale. */
export class Transport {
  readonly #credentials: CredentialSource;
  #pools: Pools | undefined;

  private constructor(credentials: CredentialSource) {
    this.#credentials = credentials;
  }

  static async open(kubeconfig: string | undefined): Promise<Transport> {
    return new Transport(await CredentialSource.open(kubeconfig));
  }

  async send(request: Request): Promise<Reply> {
    const { statusCode, body } = await this.stream(request);
    try {
      return { status: statusCode, text: await body.text() };
    } catch (error) {
      throw unreachable(error, request);
    }
  }

  /** The caller must read the body to its end, or destroy it. */
  async stream(request: Request): Promise<Dispatcher.ResponseData> {
    const { method, path, body, guard, silenceMs } = request;
    for (let attempt = 0; ; attempt++) {
      const credentials = await this.#credentials.get();
      const { server } = credentials;
      const pools = this.#poolsFor(credentials);
      guard?.check?.();
      const sent: ApiRequest = { method, path, server, status: undefined, startedAt: performance.now() };
      let reply: Dispatcher.ResponseData;
      try {
        reply = await (silenceMs ? pools.watches : pools.requests).request({
          origin: server.origin,
          path: server.pathname.replace(/\/$/, '') + path,
          method,
          body,
          headers: { 'user-agent': 'evenkeel', accept: 'application/json', ...credentials.headers, ...request.headers },
          signal: guard?.signal,
          headersTimeout: silenceMs ?? REQUEST_TIMEOUT_MS,
          bodyTimeout: silenceMs ?? REQUEST_TIMEOUT_MS,
        });
        sent.status = reply.statusCode;
      } catch (error) {
        // A kept-alive connection may have been closed a moment ago. Only a read is safe to repeat unseen.
        if (method === 'GET' && attempt === 0 && isReset(error)) continue;
        throw unreachable(error, request, server);
      } finally {
        requestChannel.publish(sent);
      }

      const pauseMs = attempt < MAX_RETRIES ? retryDelayMs(reply) : undefined;
      const expired = reply.statusCode === 401;
      if (expired) this.#credentials.reload();
      if (pauseMs === undefined && !(expired && attempt === 0)) return reply;
      await reply.body.dump();
      if (pauseMs) await setTimeout(pauseMs, undefined, { signal: guard?.signal });
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#pools?.requests.destroy(), this.#pools?.watches.destroy()]);
  }

  #poolsFor(credentials: Credentials): Pools {
    const old = this.#pools;
    if (old?.tls === credentials.tls) return old;
    if (old && isDeepStrictEqual(old.tls, credentials.tls)) return (this.#pools = { ...old, tls: credentials.tls });
    // What is under way on the old certificate finishes there.
    for (const pool of [old?.requests, old?.watches]) void pool?.close();
    // Watches would fill a bounded pool and block every other request.
    return (this.#pools = {
      tls: credentials.tls,
      requests: pool(credentials, CONNECTIONS),
      watches: pool(credentials, null),
    });
  }
}

function pool({ server, proxy, tls }: Credentials, connections: number | null): Dispatcher {
  const { ca, cert, key, rejectUnauthorized = true, servername } = tls;
  const connect = {
    secureContext: createSecureContext({ ca, cert, key }),
    rejectUnauthorized,
    servername,
    keepAliveInitialDelay: 10_000,
  };
  // HTTP/1.1 costs less CPU here than HTTP/2, and spreads over the servers behind a load balancer.
  const options = { connections, allowH2: false, keepAliveTimeout: 30_000 };
  return proxy
    ? new ProxyAgent({ ...options, uri: proxy, requestTls: connect })
    : new Pool(server.origin, { ...options, connect });
}

function retryDelayMs({ statusCode, headers }: Dispatcher.ResponseData): number | undefined {
  const seconds = Number(headers['retry-after']);
  if (statusCode !== 429 && !(statusCode >= 500 && seconds >= 0)) return undefined;
  return 1000 * Math.min(seconds >= 0 ? seconds : 1, MAX_RETRY_AFTER_S) * (1 + Math.random() / 10);
}

function isReset(error: unknown): boolean {
  return ['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
}

function unreachable(error: unknown, { guard }: Request, server?: URL): unknown {
  if (guard?.signal.aborted) return guard.signal.reason;
  const message = `The API server${server ? ` at ${server.host}` : ''} cannot be reached: ${messageOf(error)}`;
  return new ApiError({ status: 0, reason: 'ApiUnreachable', message });
}
