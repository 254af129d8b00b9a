import type { Cluster, Redis } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf, SetupError } from '../model/resource/errors.ts';
import { mapOf } from './codec.ts';

/** What a Redis server says of itself. */
export interface ServerFacts {
  version: string;
  isCluster: boolean;
  /** `undefined` if the user may not ask. */
  evictionPolicy: string | undefined;
}

/** The scripts use `ZADD LT`, `GETDEL`, `HRANDFIELD` and `XADD MINID`, which all came in this version. */
const LEAST = { major: 6, minor: 2 };
const LEAST_VERSION = `${LEAST.major}.${LEAST.minor}`;

/** Whether a server refused a command for a reason that goes away by itself. */
export function isPassing(error: unknown): boolean {
  return /\b(LOADING|BUSY|CLUSTERDOWN|MASTERDOWN|TRYAGAIN)\b/.test(messageOf(error));
}

export async function factsOf(client: Redis | Cluster): Promise<ServerFacts> {
  // INFO is among the commands that an ACL calls dangerous. HELLO is open to every user, and tells a little less.
  const info = await client.info().catch((error: unknown) => {
    if (isPassing(error)) throw error;
  });
  if (info === undefined) {
    const hello = mapOf((await client.hello(3)) as string[], String);
    return { version: hello.get('version')!, isCluster: hello.get('mode') === 'cluster', evictionPolicy: undefined };
  }
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  return {
    version: field('redis_version') ?? LEAST_VERSION,
    isCluster: field('cluster_enabled') === '1',
    evictionPolicy: field('maxmemory_policy'),
  };
}

export function requireSuitable({ version, evictionPolicy }: ServerFacts, log: Pick<Logger, 'warn'>): void {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if ((major - LEAST.major || minor - LEAST.minor) < 0) {
    throw new SetupError(`Redis ${version} is too old. Use Redis ${LEAST_VERSION} or later, or Valkey.`);
  }
  if (evictionPolicy === undefined) {
    log.warn('Redis does not tell its maxmemory-policy. It must be noeviction, or queued work can be dropped');
  } else if (evictionPolicy !== 'noeviction') {
    throw new SetupError(
      `Redis has maxmemory-policy ${evictionPolicy}, which drops queued work. Set it to noeviction.`,
    );
  }
}
