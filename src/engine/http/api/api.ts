import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import manifest from '../../../../package.json' with { type: 'json' };
import { RedisAwayError } from '../../../queue/connection.ts';
import { ApiError } from '../../../model/resource/errors.ts';
import type { ApiOptions } from './mount.ts';
import { addActionRoutes, addReadRoutes } from './routes.ts';
import { Refusal } from './sources.ts';

/** Everything below `/api`. Its caller has checked the token. */
export function createApi(options: ApiOptions, prefix: string): FastifyInstance {
  const api = emptyApi();
  let document: Promise<object> | undefined;
  api.setErrorHandler((error: FastifyError, { url }, reply) => {
    if (error instanceof RedisAwayError) return reply.code(503).send({ message: error.message });
    if (error instanceof Refusal) return reply.code(error.statusCode).send({ message: error.message });
    if (error instanceof ApiError) return reply.code(error.status === 404 ? 404 : 502).send({ message: error.message });
    const { statusCode = 500, message } = error;
    if (statusCode >= 500) options.log.error({ err: error, route: url }, 'A request failed');
    return reply.code(statusCode).send({ message });
  });
  addReadRoutes(api, options);
  addActionRoutes(api, options);
  api.get('/api/openapi.json', () => (document ??= openApiDocument(options, prefix)));
  return api;
}

function emptyApi(): FastifyInstance {
  // No action takes a body, and a name has up to 253 characters, each of which may be escaped.
  return Fastify({ bodyLimit: 1024, routerOptions: { maxParamLength: 1024 } })
    .setValidatorCompiler(validatorCompiler)
    .setSerializerCompiler(serializerCompiler);
}

/** From a second copy of the routes, so that the generator is loaded only for those who ask. */
async function openApiDocument(options: ApiOptions, prefix: string): Promise<object> {
  const api = emptyApi();
  await api.register((await import('@fastify/swagger')).default, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'evenkeel', version: manifest.version, description: 'A read-only token may use only GET.' },
      servers: [{ url: prefix || '/' }],
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
  });
  addReadRoutes(api, options);
  addActionRoutes(api, options);
  await api.ready();
  return api.swagger();
}
