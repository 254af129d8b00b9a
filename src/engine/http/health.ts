import type { FastifyInstance } from 'fastify';
import { z } from 'zod';

/** By area, then by name. */
export type Problems = Record<string, Record<string, string>>;

const readinessQuery = z.object({ exclude: z.union([z.string(), z.array(z.string())]).default([]) });

export function addHealthRoutes(server: FastifyInstance, problems: () => Problems): void {
  // Restarting a process would cure no outage, so liveness depends on nothing outside it.
  server.get('/healthz', () => ({ alive: true }));
  server.get('/readyz', (request, reply) => {
    const excluded = [readinessQuery.parse(request.query).exclude].flat();
    const found = Object.entries(problems()).filter(
      ([area, list]) => !excluded.includes(area) && Object.keys(list).length > 0,
    );
    return reply
      .code(found.length > 0 ? 503 : 200)
      .send({ ready: found.length === 0, problems: Object.fromEntries(found) });
  });
}
