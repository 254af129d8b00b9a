import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { lookupPublic } from './addresses.ts';

/** PEM text, never paths. */
export interface TlsOptions {
  /** Replaces the system's authorities. */
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  /** Accept any server certificate. */
  insecure?: boolean | undefined;
}

/** Straight to the server, or through a proxy. `servername` is for a server that the proxy is given by its address. */
export type Route = { publicOnly: boolean } | { proxy: string; servername?: string | undefined };

// Enough to keep a slow service busy, and few enough that a burst of runs does not flood it.
const CONNECTIONS_PER_ORIGIN = 16;

// Closing lets requests in flight finish.
const agents = new LRUCache<string, Dispatcher>({ max: 256, dispose: (agent) => void agent.close() });

/** A connection is shared only between requests with the same trust, identity and route. @internal */
export function poolFor(route: Route, { ca, cert, key, insecure = false }: TlsOptions = {}): Dispatcher {
  const id = hash('sha256', JSON.stringify([route, ca, cert, key, insecure]));
  const agent = agents.get(id) ?? agentFor(route, { ca, cert, key, rejectUnauthorized: !insecure });
  agents.set(id, agent);
  return agent;
}

function agentFor(route: Route, tls: Omit<TlsOptions, 'insecure'> & { rejectUnauthorized: boolean }): Dispatcher {
  const limits = { connections: CONNECTIONS_PER_ORIGIN, allowH2: false };
  if ('publicOnly' in route) {
    return new Agent({ ...limits, connect: { ...tls, ...(route.publicOnly && { lookup: lookupPublic }) } });
  }
  return new ProxyAgent({
    uri: route.proxy,
    requestTls: { ...tls, servername: route.servername },
    // Given as options, the limits would not apply to plain HTTP.
    factory: (origin, options: Pool.Options) => new Pool(origin, { ...options, ...limits }),
  });
}
