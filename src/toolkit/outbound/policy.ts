import { isIP } from 'node:net';
import { z } from 'zod';
import { ReconcileError } from '../../model/resource/errors.ts';

export type OutboundFailure = 'HostNotAllowed' | 'Unreachable' | 'ResponseTooLarge';

/** A request that was refused here, or got no whole answer. The message names the origin, never the path or query. */
export class OutboundError extends ReconcileError {
  override readonly name = 'OutboundError';
  declare readonly reason: OutboundFailure;

  constructor(reason: OutboundFailure, message: string) {
    super({ reason, message });
  }
}

/** Where requests may go. With no hosts: any `https` URL at a public address. With hosts: those alone, `http` too. */
export interface HostPolicy {
  /** From a `hostList` setting. */
  hosts: readonly string[];
  /** The name of that setting, for messages. */
  setting: string;
}

/** For `settings`: host names or addresses, each with an optional port, apart by commas or spaces. */
export const hostList = z
  .string()
  .default('')
  .transform((text, check) =>
    text
      .split(/[\s,]+/)
      .filter(Boolean)
      .map((entry) => {
        const host = canonicalHost(entry);
        if (!host) check.addIssue(`"${entry}" is not a host. Write it as dns.example.com, 10.0.0.5 or 10.0.0.5:9001`);
        return host ?? z.NEVER;
      }),
  );

function canonicalHost(entry: string): string | undefined {
  const [, host, port] = /^([^:/@?#*\\]+|\[[^\]]+\])(?::(\d+))?$/.exec(isIP(entry) === 6 ? `[${entry}]` : entry) ?? [];
  const url = host && URL.parse(`http://${host}:${port ?? 80}`);
  return url ? `${url.hostname}${port ? `:${Number(port)}` : ''}` : undefined;
}

/** Judges a URL by its text. Where the answer is `public-only`, the addresses behind it are still to be checked. */
export function admit(url: URL, { hosts, setting }: HostPolicy): 'listed' | 'public-only' {
  if (url.protocol !== 'https:' && url.protocol !== 'http:') {
    throw new OutboundError('HostNotAllowed', 'Only https and http URLs can be used.');
  }
  const port = url.port || (url.protocol === 'https:' ? 443 : 80);
  if (hosts.includes(url.hostname) || hosts.includes(`${url.hostname}:${port}`)) return 'listed';
  if (hosts.length) throw new OutboundError('HostNotAllowed', `${url.host} is not listed in ${setting}.`);
  if (url.protocol === 'http:') {
    throw new OutboundError('HostNotAllowed', `${url.origin} is not https. To use it, list its host in ${setting}.`);
  }
  return 'public-only';
}
