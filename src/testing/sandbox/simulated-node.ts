// The API server passes exec and logs on to a pod's kubelet. This is a Node whose kubelet answers with a test's functions,
// so those calls take their real way there, through RBAC too.
// oxlint-disable-next-line typescript/triple-slash-reference -- Programs that import this file need those types too.
/// <reference path="./ws.d.ts" />
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import type { WebSocket } from 'ws';
import type { KubeClient } from '../../kube/client.ts';
import { STREAMS } from '../../kube/exec.ts';
import type { ExecResult } from '../../model/controller/calls.ts';
import { Node, type Pod } from '../../model/resource/builtin.ts';
import { messageOf } from '../../model/resource/errors.ts';
import type { ObjectOf } from '../../model/resource/kind.ts';
import type { ObjectName } from '../../model/resource/object.ts';
import { issueCa, issueCertificate } from '../../toolkit/pki/issue.ts';

type StoredPod = ObjectOf<typeof Pod>;

/** What stands in for the containers. An error that is thrown reaches the controller as the kubelet's. */
export interface Containers {
  exec?(
    pod: StoredPod,
    call: { container: string; command: string[]; stdin: string },
  ): Partial<ExecResult> | void | Promise<Partial<ExecResult> | void>;
  /** The whole log. `tailLines` and `maxBytes` are applied to it. */
  logs?(pod: StoredPod, call: { container: string; previous: boolean }): string | Promise<string>;
}

/** @internal */
export async function startNode(
  kube: KubeClient,
  containers: Containers,
  find: (name: ObjectName) => StoredPod | undefined,
): Promise<{ name: string; stop(): void }> {
  const { WebSocketServer } = await import('ws');
  const names = { commonName: 'simulated-kubelet', lifetime: '30d' } as const;
  const { cert, key } = await issueCertificate(await issueCa(names), { ...names, usages: ['server'] });

  function callOf({ url }: IncomingMessage): { pod: StoredPod; container: string; query: URLSearchParams } {
    const { pathname, searchParams: query } = new URL(url!, 'https://kubelet');
    const [, , namespace, name = '', container = ''] = pathname.split('/');
    const pod = find({ namespace, name });
    if (!pod) throw new Error(`pod ${name} is not on this node`);
    return { pod, container, query };
  }

  async function serveLog(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pod, container, query } = callOf(request);
    const log = (await containers.logs?.(pod, { container, previous: query.get('previous') === 'true' })) ?? '';
    const lines = log.split(/(?<=\n)/);
    const tail = lines.slice(Math.max(0, lines.length - Number(query.get('tailLines') ?? Infinity)));
    response.end(Buffer.from(tail.join('')).subarray(0, Number(query.get('limitBytes') ?? Infinity)));
  }

  async function serveExec(request: IncomingMessage, socket: WebSocket): Promise<object> {
    const { pod, container, query } = callOf(request);
    const stdin = query.has('input') ? await stdinOf(socket) : '';
    if (!containers.exec) throw new Error('the simulated kubelet was given no exec function');
    const result = await containers.exec(pod, { container, command: query.getAll('command'), stdin });
    const { stdout = '', stderr = '', exitCode = 0 } = result ?? {};
    send(socket, STREAMS.stdout, stdout);
    send(socket, STREAMS.stderr, stderr);
    const causes = [{ reason: 'ExitCode', message: String(exitCode) }];
    return exitCode === 0 ? { status: 'Success' } : { status: 'Failure', details: { causes } };
  }

  const sockets = new Set<Socket>();
  const upgrades = new WebSocketServer({ noServer: true });
  const server = createServer({ cert, key }, (request, response) => {
    serveLog(request, response).catch((error: unknown) => response.writeHead(500).end(messageOf(error)));
  })
    .on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))))
    .on('upgrade', (request, connection, head) => {
      upgrades.handleUpgrade(request, connection, head, (socket) => {
        // A caller that gives up only closes the connection.
        socket.on('error', () => undefined);
        void serveExec(request, socket)
          .catch((error: unknown) => ({ status: 'Failure', message: messageOf(error) }))
          .then((status) => {
            send(socket, STREAMS.status, JSON.stringify(status));
            socket.close();
          });
      });
    })
    .listen(0, '127.0.0.1')
    .unref();
  await once(server, 'listening');

  const { port } = server.address() as AddressInfo;
  const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  const node = {
    metadata: { name: `simulated-${port}` },
    status: { addresses, daemonEndpoints: { kubeletEndpoint: { Port: port } } },
  };
  await kube.create(Node, node);
  return {
    name: node.metadata.name,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function send(socket: WebSocket, stream: number, text: string): void {
  socket.send(Buffer.concat([Buffer.of(stream), Buffer.from(text)]));
}

function stdinOf(socket: WebSocket): Promise<string> {
  const chunks: Buffer[] = [];
  return new Promise((resolve) => {
    socket.on('message', (message) => {
      if (message[0] === STREAMS.close) resolve(Buffer.concat(chunks).toString());
      else chunks.push(message.subarray(1));
    });
  });
}
