import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { Access } from '../auth.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../model/resource/errors.ts';
import type { RedisConnection } from '../../../queue/connection.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { wayUp, withoutPrefix } from './paths.ts';
import type { Problem } from './schemas.ts';
import { PASS_COOKIE } from './wording.ts';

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
  // The page names its files relative to its own address, which must therefore end in a slash. Redirects are relative
  // too, as a proxy may have taken a prefix off the path.
  const withSlash = async ({ url }: FastifyRequest, reply: FastifyReply): Promise<unknown> =>
    url.split('?')[0]!.endsWith('/') ? undefined : reply.redirect(`${prefix.split('/').at(-1)}/`);
  server.get('/', { onRequest: [withSlash, page] }, handedOver);
  server.get('/assets/*', { onRequest: page }, handedOver);
  mountRawQueues(server, prefix, options);
}

/** Bull Board's page sends no token, so the dashboard keeps a pass for it in a cookie, which opens nothing else. */
function mountRawQueues(server: FastifyInstance, prefix: string, options: ApiOptions): void {
  const { access, gateway, redis, boardFolder } = options;
  const mayRead = access.require('read');
  server.get('/api/queues-pass', { onRequest: mayRead }, (request, reply) =>
    reply.header('cache-control', 'no-store').send({ pass: access.passFor(request) }),
  );

  const admit = async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    const { cookie = '', accept, authorization } = request.headers;
    const passes = cookie.matchAll(new RegExp(`(?:^|; )${PASS_COOKIE}=([^;]+)`, 'g'));
    const isAdmitted = passes.some(([, pass]) => access.honours(pass!)) || access.rightOf(request);
    const below = withoutPrefix(request.url, prefix + QUEUES);
    // Bull Board would wait for Redis for ever.
    const asksRedis = isAdmitted && !below.startsWith('/static/');
    const problem = asksRedis && (await redis.promptly(() => redis.now()).then(() => undefined, messageOf));
    if (isAdmitted && !problem) return undefined;
    if (authorization || !accept?.includes('text/html'))
      return problem ? reply.code(503).send({ message: problem }) : mayRead(request, reply);
    // The dashboard signs a person in, or tells them of Redis, and then brings them back.
    return reply.redirect(`${wayUp(below)}#${QUEUES}?${new URLSearchParams({ to: below.slice(1) }).toString()}`);
  };
  const board = lazily(
    prefix,
    async () => (await import('./raw-queues.ts')).createRawQueues(gateway, QUEUES, boardFolder),
    { 'content-security-policy': QUEUES_POLICY },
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
  return async (request, reply) => {
    const inner = await (created ??= create());
    await inner.ready();
    request.raw.url = withoutPrefix(request.url, prefix);
    inner.routing(request.raw, reply.hijack().raw.setHeaders(added));
  };
}

/** Fastify wants a handler, though the hook has taken the request by then. */
function handedOver(): void {}
