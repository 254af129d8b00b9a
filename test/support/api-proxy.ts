import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { PAUSES_CONFIG_MAP } from '../../src/model/resource/ownership.ts';
import { issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { writeKubeconfig } from './kubeconfig.ts';

export interface Seen {
  verb: string;
  resource: string;
  url: URL;
  at: number;
}

/** Just under the second after which a run checks that its object is still there. */
const LONG_RUN_MS = 900;

/** Stands in front of the sandbox's API server. `intercept` answers a request itself by returning true. */
export async function startApiProxy(cluster) {
  const { server: target, ca, clientCa } = cluster.controlPlane;
  const names = { commonName: 'proxy', hosts: ['127.0.0.1'], lifetime: '1d' } as const;
  const { cert, key } = await issueCertificate(clientCa, { ...names, usages: ['server'] });
  const agent = new Agent({ keepAlive: true, ca });
  const watches = new Set<{ cut(): void; mute(): void }>();
  /** When each handler that is under way began, by the end of its object's path. */
  const handling = new Map<string, number>();
  // Node would close an idle connection after 5 s, and a client that has stalled may send a write on it just then.
  const server = createServer({ cert, key, keepAliveTimeout: 0 }, (incoming, reply) => {
    const url = new URL(target + incoming.url!);
    const [, resource = '', name] =
      /^\/(?:api|apis\/[^/]+)\/v1\/(?:namespaces\/[^/]+\/)?([^/]+)(\/.*)?/.exec(url.pathname) ?? [];
    const read = url.searchParams.has('watch') ? 'watch' : name || !resource ? 'get' : 'list';
    const seen = {
      verb: incoming.method === 'GET' ? read : incoming.method!.toLowerCase(),
      resource,
      url,
      at: Date.now(),
    };
    // Every gateway also follows the record of pauses, which is no part of any controller's work.
    const isOfPauses = url.search.includes(PAUSES_CONFIG_MAP);
    const handledSince = handling.get(url.pathname.split('/namespaces/')[1]!) ?? Infinity;
    const counted = !isOfPauses && !(seen.verb === 'get' && seen.at - handledSince > LONG_RUN_MS);
    if (counted) proxy.requests.push(seen);
    if (counted && proxy.intercept?.(seen, reply)) return void incoming.resume();

    let muted = false;
    const upstream = request(
      url,
      { method: incoming.method, headers: { ...incoming.headers, host: url.host }, agent },
      (answer) => {
        if (answer.statusCode === 403) proxy.forbidden.push(`${seen.verb} ${incoming.url}`);
        reply.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.on('data', (chunk) => muted || reply.write(chunk)).on('end', () => muted || reply.end());
        answer.on('error', () => muted || reply.destroy());
      },
    ).on('error', () => reply.destroy());
    incoming.pipe(upstream);
    const watch = { cut: () => void reply.destroy(), mute: () => void (muted = true) };
    if (seen.verb !== 'watch') return;
    if (counted) watches.add(watch);
    reply.on('close', () => (watches.delete(watch), upstream.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const address = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const proxy = {
    url: address,
    kubeconfig: writeKubeconfig(cluster, { server: address }),
    requests: [] as Seen[],
    /** What the API server itself refused. */
    forbidden: [] as string[],
    intercept: undefined as ((seen: Seen, reply: ServerResponse) => unknown) | undefined,
    watches,
    count: (verb: string, resource: string) =>
      proxy.requests.filter((seen) => seen.verb === verb && seen.resource === resource).length,
    /** Calls the handler of an object. If a stall makes its run a long one, the reads which that adds are not counted. */
    async handle<T>(plural: string, { metadata }, handler: () => T) {
      const path = `${metadata.namespace}/${plural}/${metadata.name}`;
      handling.set(path, Date.now());
      try {
        return await handler();
      } finally {
        handling.delete(path);
      }
    },
    connections: () => new Promise<number>((resolve) => server.getConnections((_error, count) => resolve(count))),
    [Symbol.dispose]() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}
