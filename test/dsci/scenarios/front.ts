import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { TestCluster } from 'evenkeel/testing';

/** Stands before the API server, to act as `user` and to fail chosen requests. */
export async function startFront({ controlPlane }: TestCluster, user: string) {
  const agent = new Agent({ ca: controlPlane.ca, keepAlive: true });
  const server = createServer((incoming, response) => {
    const { method, url } = incoming;
    const code = front.fail?.(`${method} ${url}`);
    if (code) return void response.writeHead(code).end(JSON.stringify({ message: 'failed by the test' }));
    const headers = {
      ...incoming.headers,
      authorization: `Bearer ${controlPlane.token}`,
      'impersonate-user': user,
    };
    const outgoing = request(controlPlane.server + url, { method, headers, agent }, (reply) => {
      if (reply.statusCode === 403) front.forbidden.push(`${method} ${url}`);
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
    });
    response.on('close', () => response.writableFinished || outgoing.destroy());
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  };
  const config = {
    'current-context': 'front',
    contexts: [{ name: 'front', context: { cluster: 'front' } }],
    clusters: [{ name: 'front', cluster }],
  };
  const front = {
    kubeconfig: join(controlPlane.directory, 'front.kubeconfig'),
    /** Given `METHOD /path?query`, the status to answer with. */
    fail: undefined as ((request: string) => number | false) | undefined,
    /** What the API server itself refused. */
    forbidden: [] as string[],
    stop: () => server.close().closeAllConnections(),
  };
  await writeFile(front.kubeconfig, JSON.stringify(config));
  return front;
}
