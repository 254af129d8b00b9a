import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { Access } from '../../http/auth.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { RedisConnection } from '../../queue/connection.ts';
import type { Gateway } from '../gateway.ts';

export interface ApiOptions {
  gateway: Gateway;
  kube: KubeClient;
  redis: RedisConnection;
  access: Access;
  log: Logger;
}

/** Adds the API to a gateway's server. */
export function mountDashboard(server: FastifyInstance, options: ApiOptions): void {
  const { access } = options;
  const api = lazily(async () => (await import('./api.ts')).createApi(options), { 'cache-control': 'no-store' });
  server.get('/api/*', { onRequest: [access.require('read'), api] }, handedOver);
  server.post('/api/*', { onRequest: [access.require('act'), api] }, handedOver);
}

/** A hook that hands the request, its body unread, to a server that is built at its first use. Most never are. */
function lazily(
  create: () => Promise<FastifyInstance>,
  headers: Record<string, string>,
): (request: FastifyRequest, reply: FastifyReply) => Promise<void> {
  let created: Promise<FastifyInstance> | undefined;
  const added = new Map(Object.entries({ 'x-content-type-options': 'nosniff', ...headers }));
  return async (request, reply) => {
    const inner = await (created ??= create());
    await inner.ready();
    inner.routing(request.raw, reply.hijack().raw.setHeaders(added));
  };
}

/** Fastify wants a handler, though the hook has taken the request by then. */
function handedOver(): void {}
