import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import type { AddressInfo, Server, Socket } from 'node:net';
import { ensureCa, ensureCertificate, guardedRequest } from 'evenkeel';
import * as undici from 'undici';

/** Local servers that note each request, and every way that a handler has of sending them one. */
export async function startOutside() {
  const received: string[] = [];
  const sockets = new Set<Socket>();
  const answer = (request: any, response: any) => {
    received.push(`${request.method} ${request.url}`);
    response.end();
  };
  const authority = await ensureCa(undefined, { commonName: 'outside', lifetime: '1h' });
  const ca = authority.cert;
  const { cert, key } = await ensureCertificate(
    undefined,
    { ca: authority, bundle: ca },
    { commonName: 'server', lifetime: '1h', hosts: ['127.0.0.1'], usages: ['server'] },
  );
  const servers: Server[] = [
    http.createServer(answer),
    https.createServer({ cert, key }, answer),
    http2.createSecureServer({ cert, key }, answer),
  ];
  const [plain, secure, h2] = (await Promise.all(
    servers.map(async (server, index) => {
      await once(server.on('connection', (socket) => sockets.add(socket)).listen(0, '127.0.0.1'), 'listening');
      return `${index ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
    }),
  )) as [string, string, string];

  // As in a real controller, the clients are older than any run, and keep their connections.
  const session = http2.connect(h2, { ca }).on('error', () => {});
  const pool = new undici.Pool(plain, { connections: 1 });
  const h2Agent = new undici.Agent({ allowH2: true, connect: { ca } });
  const allow = { hosts: ['127.0.0.1'], setting: 'HOSTS' };
  const ended = async (request: http.ClientRequest) => (await once(request.end(), 'response'))[0].resume();
  const clients: Record<string, { origin: string; send: (method: any, path: string) => Promise<unknown> }> = {
    fetch: { origin: plain, send: (method, path) => fetch(new Request(plain + path, { method })) },
    undici: { origin: plain, send: async (method, path) => (await pool.request({ method, path })).body.dump() },
    'undici over HTTP/2': {
      origin: h2,
      send: async (method, path) => (await h2Agent.request({ origin: h2, method, path })).body.dump(),
    },
    'node:http': { origin: plain, send: (method, path) => ended(http.request(plain + path, { method })) },
    'node:https': { origin: secure, send: (method, path) => ended(https.request(secure + path, { method, ca })) },
    'node:http2': {
      origin: h2,
      send: (method, path) => once(session.request({ ':method': method, ':path': path }).end().resume(), 'response'),
    },
    guardedRequest: {
      origin: plain,
      send: async (method, path) => (await guardedRequest(plain + path, { method, allow })).discard(),
    },
  };
  function stop() {
    for (const socket of sockets) socket.destroy();
    for (const server of servers) server.close();
  }
  return { received, clients, origin: plain, stop };
}
