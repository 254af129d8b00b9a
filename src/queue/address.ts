import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import type { RedisOptions } from 'ioredis';
import { messageOf, SetupError } from '../model/resource/errors.ts';

export interface RedisSettings {
  /** `redis://` or `rediss://`, with several hosts for a Redis Cluster, or `redis+sentinel://[USER:PASSWORD@]HOST:PORT[,HOST:PORT...]/MASTER[/DB]`. */
  url: string;
  /** Starts every key, so that several installs can share one Redis. */
  prefix: string;
  /** A file of CA certificates to trust in place of the system's. */
  caFile?: string | undefined;
  sentinelPassword?: string | undefined;
}

const URL_FORM = /^redis(?<tls>s?)(?<sentinel>\+sentinel)?:\/\/(?:(?<login>.*)@)?(?<hosts>[^/?#@]+)(?<path>\/[^?#]*)?$/;

/** `nodes` is set if the URL names several nodes of a Redis Cluster. */
export type Address = RedisOptions & { nodes?: { host: string; port: number }[] };

export function addressOf({ url, caFile, sentinelPassword }: RedisSettings): Address {
  // The URL is never quoted, as it holds the password.
  const malformed = new SetupError(
    'REDIS_URL is not understood. Write it as redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://... for TLS, redis://HOST:PORT,HOST:PORT for a cluster, or redis+sentinel://HOST:PORT,HOST:PORT/MASTER.',
  );
  const parts = URL_FORM.exec(url.trim())?.groups;
  if (!parts) throw malformed;
  const addresses = parts.hosts!.split(',').map((host) => {
    const parsed = URL.parse(`redis://${host}`);
    if (!parsed) throw malformed;
    return {
      host: parsed.hostname.replace(/^\[(.*)]$/, '$1'),
      port: Number(parsed.port || (parts.sentinel ? 26379 : 6379)),
    };
  });
  const path = (parts.path ?? '').split('/').filter(Boolean);
  const name = parts.sentinel && path.shift();
  const db = Number(path.shift() ?? 0);
  if (path.length > 0 || !Number.isInteger(db) || (parts.sentinel && !name)) throw malformed;

  const [user = '', ...password] = (parts.login ?? '').split(':');
  const login = { username: unescape(user) || undefined, password: unescape(password.join(':')) || undefined, db };
  const tls = parts.tls ? { ca: caFile && readCa(caFile) } : undefined;
  if (!name) {
    const [address] = addresses;
    // Node sends no server name unless told, and hosted Redis routes by it.
    return {
      ...login,
      ...address,
      ...(addresses.length > 1 && { nodes: addresses }),
      tls: tls && { ...tls, servername: isIP(address!.host) ? undefined : address!.host },
    };
  }
  return {
    ...login,
    name,
    sentinels: addresses,
    sentinelPassword,
    failoverDetector: true,
    tls,
    sentinelTLS: tls,
    enableTLSForSentinelMode: Boolean(tls),
  };
}

function readCa(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new SetupError(`REDIS_CA_FILE cannot be read: ${messageOf(error)}. Correct the path.`);
  }
}
