import Fastify, { type FastifyInstance, type FastifyPluginAsync } from 'fastify';
import { messageOf, SetupError } from '../../model/resource/errors.ts';

export interface Address {
  host: string;
  /** 0 picks a free one. */
  port: number;
}

const noCompiler = (): never => {
  throw new Error('A route with a schema must set the compilers for zod');
};

/** Every schema of ours is zod's. Left to itself, Fastify would load two compilers of JSON Schema at each start. */
export const ZOD_ONLY = { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } };

/** The server of a gateway or worker that is not mounted in somebody else's. */
export async function createServer(routes: FastifyPluginAsync): Promise<FastifyInstance> {
  const server = Fastify({ forceCloseConnections: true, schemaController: ZOD_ONLY });
  await server.register(routes);
  return server;
}

/** Returns the server's URL. */
export async function listen(server: FastifyInstance, address: Address, flag: string): Promise<string> {
  await server.ready();
  try {
    // Given no host, Node listens on `::`, or on 0.0.0.0 where the kernel has no IPv6 and would refuse `::`.
    const url = await server.listen({ ...address, host: address.host === '::' ? '' : address.host });
    // The URL goes into a link, which must name an address that a browser can open.
    return url.replace('//[::]:', '//127.0.0.1:');
  } catch (error) {
    throw new SetupError(
      `Cannot listen on ${address.host}:${address.port} (${messageOf(error)}). Choose another with ${flag}.`,
      { cause: error },
    );
  }
}
