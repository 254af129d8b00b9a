import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { issueCa, issueCertificate } from '../../../src/toolkit/pki/issue.ts';

const PREFIX = '/ops/evenkeel';

/** Ends TLS, takes a prefix off the path without telling anybody, and sends each request to the next gateway. */
export async function startIngress(gateways: string[]) {
  const ca = await issueCa({ commonName: 'ingress', lifetime: '1h' });
  const pair = await issueCertificate(ca, {
    commonName: 'ops',
    hosts: ['127.0.0.1'],
    usages: ['server'],
    lifetime: '1h',
  });
  const turns = new Map<string, number>();
  const server = createServer(pair, (incoming, reply) => {
    const { url = '', method, headers } = incoming;
    // By address, so that each thing that the page asks again and again is answered by both.
    turns.set(url, (turns.get(url) ?? 0) + 1);
    const gateway = ingress.gateways[turns.get(url)! % ingress.gateways.length];
    if (!url.startsWith(`${PREFIX}/`)) ingress.strays.push(url);
    if (!gateway || !url.startsWith(`${PREFIX}/`)) return void reply.writeHead(404).end('<h1>No backend</h1>');
    const upstream = request(gateway + url.slice(PREFIX.length), { method, headers, agent: false }, (answer) => {
      answer.pipe(reply.writeHead(answer.statusCode!, { ...answer.headers, 'x-gateway': gateway }));
    });
    incoming.pipe(upstream.on('error', () => reply.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ingress = {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`,
    ca: ca.cert,
    gateways,
    /** What was asked for outside the prefix. */
    strays: [] as string[],
    close: () => server.close().closeAllConnections(),
  };
  return ingress;
}
