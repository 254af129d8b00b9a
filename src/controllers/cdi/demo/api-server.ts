// Plays `cdi-apiserver`. Without it no namespace could finish deleting, as Kubernetes waits for every API group.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { type Controller, defineController, defineKind, Secret, secretValues, Service } from 'evenkeel';
import { API_SERVICE } from '../desired/workloads.ts';
import { UPLOAD_GROUP } from '../kinds.ts';

const EndpointSlice = defineKind({ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' });
const groupVersion = `${UPLOAD_GROUP}/v1beta1`;

/**
 * Starts a server on loopback that has an empty upload API and admits everything. The controller that is returned
 * gives it the install's own certificate, and puts it behind the install's Service.
 */
export async function startApiServer(cleanup: AsyncDisposableStack): Promise<Controller> {
  const server = createServer((request, response) => {
    answer(request).then(
      (body) => response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
      () => response.writeHead(400).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanup.defer(() => server.close().closeAllConnections());
  const { address, port } = server.address() as AddressInfo;

  return defineController({
    name: 'cdi-apiserver',
    resource: Service,
    owns: [EndpointSlice],
    reads: [Secret],
    async reconcile({ metadata: { name } }, ctx) {
      const data = name === API_SERVICE && (await ctx.get(Secret, 'cdi-apiserver-server-cert'))?.data;
      if (!data) return;
      const { 'tls.crt': cert, 'tls.key': key } = secretValues({ data });
      server.setSecureContext({ cert, key });
      await ctx.apply(EndpointSlice, {
        metadata: { name, labels: { 'kubernetes.io/service-name': name } },
        // An IPv4 slice may not point at loopback.
        addressType: 'FQDN',
        endpoints: [{ addresses: [address] }],
        ports: [{ name: '', port }],
      });
    },
  });
}

async function answer(request: IncomingMessage): Promise<object | undefined> {
  if (request.method === 'POST') {
    const { apiVersion, kind, request: asked } = (await json(request)) as Record<string, { uid: string }>;
    return { apiVersion, kind, response: { uid: asked!.uid, allowed: true } };
  }
  if (request.url?.split('?')[0] !== `/apis/${groupVersion}`) return undefined;
  const tokens = { name: 'uploadtokenrequests', kind: 'UploadTokenRequest', namespaced: true, verbs: [] };
  return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources: [tokens] };
}
