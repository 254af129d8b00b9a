import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { Access } from '../auth.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { RedisConnection } from '../../../queue/connection.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import type { Problem } from './schemas.ts';
import { SIGNED_OUT_COOKIE } from './wording.ts';

export interface ApiOptions {
  gateway: Gateway;
  /** How the storage migrations that are under way stand. */
  migrations: () => Problem[];
  kube: KubeClient;
  redis: RedisConnection;
  access: Access;
  /** Where the built page is. */
  pageFolder: string;
  /** Where Bull Board's is. */
  boardFolder: string;
  log: Logger;
}

const QUEUES = '/queues';
const PASS_COOKIE = 'evenkeel-queues';
/** Nothing from outside loads, no inline script runs, and no other site can frame a button. */
const POLICY = "default-src 'self'; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'";
const QUEUES_POLICY = `${POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:`;

/** Adds the API, the page and Bull Board to a server, below that server's prefix. */
export function mountDashboard(server: FastifyInstance, options: ApiOptions): void {
  const { access } = options;
  const prefix = server.prefix.replace(/\/$/, '');
  const api = lazily(prefix, async () => (await import('./api.ts')).createApi(options, prefix), {
    'cache-control': 'no-store',
  });
  server.get('/api/*', { onRequest: [access.require('read'), api] }, handedOver);
  server.post('/api/*', { onRequest: [access.require('act'), api] }, handedOver);

  const page = lazily(prefix, async () => (await import('./page.ts')).createPage(options.pageFolder), {
    'content-security-policy': POLICY,
  });
  // The page names its files relative to its own address, which must therefore end in a slash.
  const withSlash = async ({ url }: FastifyRequest, reply: FastifyReply): Promise<unknown> =>
    url.split('?')[0]!.endsWith('/') ? undefined : reply.redirect(`${prefix}/`);
  server.get('/', { onRequest: [withSlash, page] }, handedOver);
  server.get('/assets/*', { onRequest: page }, handedOver);
  mountRawQueues(server, prefix, options);
}

/** Bull Board's page sends no token, so the dashboard fetches a cookie for it, which opens nothing else and only to GET. */
function mountRawQueues(server: FastifyInstance, prefix: string, { access, gateway, boardFolder }: ApiOptions): void {
  const mayRead = access.require('read');
  server.route({
    method: ['GET', 'DELETE'],
    url: '/api/queues-pass',
    onRequest: mayRead,
    handler(request, reply) {
      const pass = request.method === 'DELETE' ? '; Max-Age=0' : access.passFor(request);
      const cookie = `${PASS_COOKIE}=${pass}; Path=${prefix}${QUEUES}; HttpOnly; SameSite=Strict`;
      return reply.headers({ 'set-cookie': cookie, 'cache-control': 'no-store' }).send({});
    },
  });

  const admit = async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    const { cookie = '', accept, authorization } = request.headers;
    const valueOf = (name: string): string | undefined => new RegExp(`(?:^|; )${name}=([^;]+)`).exec(cookie)?.[1];
    const pass = valueOf(PASS_COOKIE);
    if (pass && access.honours(pass) && !valueOf(SIGNED_OUT_COOKIE)) return undefined;
    if (authorization || !accept?.includes('text/html')) return mayRead(request, reply);
    // A person has opened a shared address. The dashboard signs them in, and brings them back.
    const to = request.url.slice(`${prefix}${QUEUES}/`.length);
    return reply.redirect(`${prefix}/#${QUEUES}?${new URLSearchParams({ to }).toString()}`);
  };
  const board = lazily(
    prefix,
    async () => (await import('./raw-queues.ts')).createRawQueues(gateway, prefix, QUEUES, boardFolder),
    {
      'content-security-policy': QUEUES_POLICY,
    },
  );
  for (const path of [QUEUES, `${QUEUES}/*`]) server.get(path, { onRequest: [admit, board] }, handedOver);
}

/**
 * A hook that hands the request, its body unread and its URL without the prefix, to a server that is built at its first
 * use. Most never are.
 */
function lazily(
  prefix: string,
  create: () => Promise<FastifyInstance>,
  headers: Record<string, string>,
): (request: FastifyRequest, reply: FastifyReply) => Promise<void> {
  let created: Promise<FastifyInstance> | undefined;
  const added = new Map(Object.entries({ 'x-content-type-options': 'nosniff', ...headers }));
  // By segments and not by length, as a client may escape any character of the prefix.
  const leadingSegments = new RegExp(`^(/+[^/?]+){${prefix.split('/').filter(Boolean).length}}`);
  return async (request, reply) => {
    const inner = await (created ??= create());
    await inner.ready();
    request.raw.url = request.url.replace(leadingSegments, '');
    inner.routing(request.raw, reply.hijack().raw.setHeaders(added));
  };
}

/** Fastify wants a handler, though the hook has taken the request by then. */
function handedOver(): void {}
