import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyInstance } from 'fastify';
import { mountDashboard } from './api/mount.ts';
import type { Problem } from './api/schemas.ts';
import { eventRoute } from './events/route.ts';
import type { Access } from './auth.ts';
import { addHealthRoutes, type Problems } from './health.ts';
import { builtPath } from '../../package-files.ts';
import type { Roles } from '../roles.ts';

export interface RouteOptions {
  roles: Roles;
  namespaces: readonly string[] | undefined;
  access: Access;
  problems: () => Problems;
}

/** Everything that an engine serves over HTTP, its webhooks aside. A worker has only health and metrics. */
export function addRoutes(server: FastifyInstance, { roles, namespaces, access, problems }: RouteOptions): void {
  const { gateway, controllers, queueIsOpen } = roles;
  const { kube, redis, telemetry, log } = roles.connections;

  // Senders of events retry by the status code, which the error handler of a caller's server might change.
  server.setErrorHandler((error: FastifyError, request, reply) => {
    const { statusCode = 500, code, message } = error;
    if (statusCode >= 500) log.error({ err: error, route: request.routeOptions.url }, 'A request failed');
    return reply.code(statusCode).send({ statusCode, code, error: STATUS_CODES[statusCode], message });
  });
  addHealthRoutes(server, problems);
  server.get('/metrics', async (_request, reply) => {
    const metrics = await telemetry.metrics();
    return reply.type(metrics.contentType).send(await metrics.text());
  });
  if (!gateway) return;
  const folders = { pageFolder: builtPath('dashboard'), boardFolder: builtPath('bull-board') };
  const migrations = (): Problem[] => roles.admission?.conversions?.notices() ?? [];
  mountDashboard(server, { gateway, migrations, kube, redis, access, log, ...folders });
  void server.register(eventRoute, { controllers, kube, namespaces, access, log, queueIsOpen });
}
