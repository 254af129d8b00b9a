import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { call } from './cloud.ts';

export interface Exchange {
  method: string;
  /** Change it before `forward` to change the request. */
  url: URL;
  token: string;
  /** A page of a poll, as opposed to a lookup by name. */
  isListing: boolean;
  at: number;
  status?: number;
}

export interface Interception {
  exchange: Exchange;
  response: ServerResponse;
  /** Sends the request on, and gives the answer without passing it back. */
  forward: () => Promise<{ status: number; text: string }>;
  answer: (status: number, body: string | object) => void;
}

/** Stands in front of Keystone or Designate, to record requests and to spoil some. */
export async function startProxy(target: string) {
  const server = createServer((request, response) => {
    const { method = 'GET', headers } = request;
    const url = new URL(request.url!, target);
    const isListing = method === 'GET' && url.pathname.endsWith('/zones') && !url.searchParams.has('name');
    const exchange: Exchange = {
      method,
      url,
      token: String(headers['x-auth-token']),
      isListing,
      at: performance.now(),
    };
    proxy.seen.push(exchange);

    function answer(status: number, body: string | object) {
      exchange.status = status;
      response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
    }
    async function handle() {
      const body = await text(request);
      const forward = () =>
        call(method, url.href, body ? JSON.parse(body) : undefined, { 'x-auth-token': exchange.token });
      await proxy.intercept?.({ exchange, response, forward, answer });
      if (response.headersSent || response.destroyed) return;
      const reply = await forward();
      response.setHeader('x-subject-token', reply.headers.get('x-subject-token') ?? '');
      answer(reply.status, reply.text);
    }
    handle().catch(() => response.destroy());
  }).listen(0, '127.0.0.1');
  // After a stall of this process, the timeout would close a connection on which a worker's request is waiting.
  server.keepAliveTimeout = 0;
  await once(server, 'listening');

  const proxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen: [] as Exchange[],
    /** A request that this leaves unanswered is passed on. */
    intercept: undefined as ((interception: Interception) => unknown) | undefined,
    writes: () => proxy.seen.filter(({ method }) => method !== 'GET'),
    /** The first page of each poll. */
    polls: () => proxy.seen.filter(({ isListing, url }) => isListing && !url.searchParams.has('marker')),
    stop: () => server.close().closeAllConnections(),
  };
  return proxy;
}
