import type { Duration } from '../../model/resource/duration.ts';
import type { HostPolicy } from './policy.ts';
import type { TlsOptions } from './pools.ts';

export interface OutboundRequest {
  allow: HostPolicy;
  /** Default: `GET`. */
  method?: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  headers?: Record<string, string>;
  body?: string | Uint8Array | undefined;
  tls?: TlsOptions | undefined;
  signal?: AbortSignal | undefined;
  /** For the whole exchange, redirects and body included. Default: 30 s. */
  timeout?: Duration;
  /** Of the response's body. Default: 16 MiB. */
  maxBytes?: number;
  /** Redirects of a GET to follow, each checked like the first URL. Default: 0, which returns the redirect itself. */
  maxRedirects?: number;
}

/** Use one of `body`, `bytes`, `text` and `discard`, once: the connection is held until then. */
export interface OutboundResponse {
  readonly status: number;
  readonly headers: Record<string, string | string[] | undefined>;
  /** The body as it arrives. It throws an `OutboundError` past a limit, or if it is cut short. */
  readonly body: AsyncIterable<Buffer>;
  bytes(): Promise<Buffer>;
  text(): Promise<string>;
  discard(): Promise<void>;
}

/**
 * An HTTP request to a URL that a user of the cluster may have chosen. It goes only where `allow` says, over pooled
 * connections, within limits of time and size. Any status is a response; all else rejects with an `OutboundError`.
 *
 *     const allow = { hosts: ctx.settings.FEED_HOSTS, setting: 'FEED_HOSTS' };
 *     const handler = await guardedRequest(spec.url, { allow, signal: ctx.signal, maxRedirects: 5 });
 */
export async function guardedRequest(url: string | URL, request: OutboundRequest): Promise<OutboundResponse> {
  const { send } = await import('./send.ts');
  return send(url, request);
}
