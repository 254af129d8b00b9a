import Fastify, { type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf, SetupError } from '../resource/errors.ts';

export interface Address {
  host: string;
  /** 0 picks a free one. */
  port: number;
}

const readinessQuery = z.object({ exclude: z.union([z.string(), z.array(z.string())]).default([]) });

/** The server of a gateway or worker, with its health routes. `problems` is by area, then by name. */
export function createServer(problems: () => Record<string, Record<string, string>>, log: Logger): FastifyInstance {
  const server = Fastify({ forceCloseConnections: true });
  server.addHook('onError', async (request, _reply, error) => {
    if ((error.statusCode ?? 500) >= 500)
      log.error({ err: error, route: request.routeOptions.url }, 'A request failed');
  });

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
  return server;
}

/** Returns the server's URL. */
export async function listen(server: FastifyInstance, address: Address, flag: string): Promise<string> {
  await server.ready();
  try {
    return await server.listen(address);
  } catch (error) {
    throw new SetupError(
      `Cannot listen on ${address.host}:${address.port} (${messageOf(error)}). Choose another with ${flag}.`,
      { cause: error },
    );
  }
}
