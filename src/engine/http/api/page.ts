import fastifyStatic from '@fastify/static';
import Fastify, { type FastifyInstance } from 'fastify';

/** The built page. It is the same for everybody and holds no data, so it needs no token: it is where one signs in. */
export function createPage(root: string): FastifyInstance {
  const page = Fastify();
  void page.register(fastifyStatic, { root });
  return page;
}
