import { setTimeout } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import { ApiError, messageOf, ReconcileError } from '../model/resource/errors.ts';
import type { ApiRequest, RequestListener } from './api-request.ts';
import { type Credentials, CredentialSource } from './credentials.ts';
import { exchange, type Exchanged, type Guard } from './exchange.ts';

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  headers?: Record<string, string>;
  body?: string;
  guard?: Guard | undefined;
  /** Tells a refusal that waiting would not mend from one that asks for a retry. */
  isFinal?: ((reply: Pick<Reply, 'text'>) => boolean) | undefined;
  /** Makes the request in another protocol, on a connection of its own. */
  upgrade?: typeof exchange | undefined;
}

export interface Reply {
  status: number;
  text: string;
  headers: Exchanged['headers'];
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

type Head = Omit<Exchanged, 'text'>;
type Attempt<Answer> = (pools: Pools, options: Dispatcher.RequestOptions) => Promise<Answer>;
type Retrying<Answer> = {
  discard?: (reply: Answer) => Promise<void>;
  isFinal?: ((reply: Answer) => boolean) | undefined;
};

/** Kept-alive connections to the API server. Handles throttling, expired credentials and connections that went stale. */
export class Transport {
  readonly #credentials: CredentialSource;
  readonly #onRequest: RequestListener | undefined;
  #pools: Pools | undefined;

  private constructor(credentials: CredentialSource, onRequest: RequestListener | undefined) {
    this.#credentials = credentials;
    this.#onRequest = onRequest;
  }

  static async open(kubeconfig: string | undefined, onRequest?: RequestListener): Promise<Transport> {
    return new Transport(await CredentialSource.open(kubeconfig), onRequest);
  }

  /** Why no request can be sent, if none can. */
  get problem(): string | undefined {
    return this.#credentials.problem;
  }

  async send(request: Request): Promise<Reply> {
    const attempt: Attempt<Exchanged> = ({ requests, watches }, options) =>
      request.upgrade ? request.upgrade(watches, options, request.guard) : exchange(requests, options, request.guard);
    const { statusCode, text, headers } = await this.#persist(request, REQUEST_TIMEOUT_MS, attempt, {
      isFinal: request.isFinal,
    });
    return { status: statusCode, text, headers };
  }

  /** A watch gets a connection of its own, and fails when it is silent for `silenceMs`. The caller must end its body. */
  watch(request: Request, silenceMs: number): Promise<Dispatcher.ResponseData> {
    const attempt: Attempt<Dispatcher.ResponseData> = ({ watches }, options) =>
      watches.request({ ...options, signal: request.guard?.signal });
    return this.#persist(request, silenceMs, attempt, { discard: ({ body }) => body.dump() });
  }

  async #persist<Answer extends Head>(
    request: Request,
    timeoutMs: number,
    send: Attempt<Answer>,
    { discard, isFinal }: Retrying<Answer>,
  ): Promise<Answer> {
    const { method, path, body, guard } = request;
    for (let attempt = 0; ; attempt++) {
      const credentials = await this.#credentials.get(guard?.signal);
      const { server } = credentials;
      guard?.check?.();
      const sent: ApiRequest = { method, path, server, status: undefined, startedAt: performance.now() };
      let reply: Answer;
      try {
        reply = await send(this.#poolsFor(credentials), {
          origin: server.origin,
          path: server.pathname.replace(/\/$/, '') + path,
          method,
          body,
          headers: { 'user-agent': 'evenkeel', accept: 'application/json', ...credentials.headers, ...request.headers },
          headersTimeout: timeoutMs,
          bodyTimeout: timeoutMs,
        });
        sent.status = reply.statusCode;
      } catch (error) {
        // A kept-alive connection may have been closed a moment ago. Only a read is safe to repeat unseen.
        if (method === 'GET' && !request.upgrade && attempt === 0 && isReset(error)) continue;
        throw unreachable(error, request, server);
      } finally {
        this.#onRequest?.(sent);
      }

      const pauseMs = attempt < MAX_RETRIES && !isFinal?.(reply) ? retryDelayMs(reply) : undefined;
      const expired = reply.statusCode === 401;
      if (expired) this.#credentials.reload();
      if (pauseMs === undefined && !(expired && attempt === 0)) return reply;
      await discard?.(reply);
      if (pauseMs) await setTimeout(pauseMs, undefined, { signal: guard?.signal });
    }
  }

  async close(): Promise<void> {
    this.#credentials.close();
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

function retryDelayMs({ statusCode, headers }: Head): number | undefined {
  const seconds = Number(headers['retry-after']);
  if (statusCode !== 429 && !(statusCode >= 500 && seconds >= 0)) return undefined;
  return 1000 * Math.min(seconds >= 0 ? seconds : 1, MAX_RETRY_AFTER_S) * (1 + Math.random() / 10);
}

function isReset(error: unknown): boolean {
  return ['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
}

function unreachable(error: unknown, { guard }: Request, server: URL): unknown {
  if (error instanceof ReconcileError) return error;
  if (guard?.signal.aborted) return guard.signal.reason;
  const message = `The API server at ${server.host} cannot be reached: ${messageOf(error)}`;
  return new ApiError({ status: 0, reason: 'ApiUnreachable', message });
}
