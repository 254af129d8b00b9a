import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Agent } from 'undici';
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

// Enough to keep a slow service busy, and few enough that a burst of runs does not flood it.
const CONNECTIONS_PER_ORIGIN = 16;

// Closing lets requests in flight finish.
const agents = new LRUCache<string, Agent>({ max: 256, dispose: (agent) => void agent.close() });

/** A connection is shared only between requests with the same trust, identity and address rule. @internal */
export function poolFor(publicOnly: boolean, { ca, cert, key, insecure = false }: TlsOptions = {}): Agent {
  const id = hash('sha256', JSON.stringify([publicOnly, ca, cert, key, insecure]));
  const agent =
    agents.get(id) ??
    new Agent({
      connections: CONNECTIONS_PER_ORIGIN,
      allowH2: false,
      connect: { ca, cert, key, rejectUnauthorized: !insecure, ...(publicOnly && { lookup: lookupPublic }) },
    });
  agents.set(id, agent);
  return agent;
}
