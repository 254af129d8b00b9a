// A simulated Designate in a pod, so that workers reach it on any cluster.
import { build } from 'esbuild';
import { Service } from '../../src/model/resource/builtin.ts';
import { packagePath } from '../../src/package-files.ts';
import { apply, kube, kubectl, rolledOut, settled } from './cluster.ts';

const metadata = { name: 'cloud', namespace: 'e2e-cloud' };
const HOST = `${metadata.name}.${metadata.namespace}`;

async function ask(path: string, method: 'GET' | 'POST' = 'GET') {
  const port = { ...metadata, name: `${metadata.name}:control` };
  return (await kube.send(Service, port, { verb: 'proxy', method, subresource: `proxy/${path}` })).text;
}

export const cloud = {
  /** The value of DESIGNATE_HOSTS under which workers may call it. */
  host: HOST,
  cloudsYaml: () => ask('clouds.yaml'),
  /** Each zone's TTL, by its domain. */
  zones: async (): Promise<Record<string, number>> => JSON.parse(await ask('zones')),
  records: async (domain: string): Promise<string[]> => JSON.parse(await ask(`zones/${domain}/records`)),
  /** Adds zones that no Zone declares. */
  seed: (count: number) => ask(`seed/${count}`, 'POST'),
  stop: () => kubectl('delete', 'namespace', metadata.namespace),

  /** `image` is evenkeel's, for its Node and its installed libraries. The rest is small enough for a ConfigMap. */
  async start(image: string) {
    const { outputFiles } = await build({
      entryPoints: [packagePath('test/node/cloud-server.ts')],
      bundle: true,
      minify: true,
      write: false,
      platform: 'node',
      format: 'esm',
      external: ['fastify', 'zod'],
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    });
    const labels = { app: metadata.name };
    const container = {
      name: 'cloud',
      image,
      command: ['node', '/app/cloud/server.mjs'],
      env: [{ name: 'CLOUD_URL', value: `http://${HOST}:8080` }],
      readinessProbe: { tcpSocket: { port: 8081 }, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 30 },
      volumeMounts: [{ name: 'code', mountPath: '/app/cloud' }],
    };
    const pod = {
      terminationGracePeriodSeconds: 1,
      containers: [container],
      volumes: [{ name: 'code', configMap: { name: metadata.name } }],
    };
    const ports = [
      { name: 'api', port: 8080 },
      { name: 'control', port: 8081 },
    ];
    await apply([
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'server.mjs': outputFiles[0]!.text } },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports } },
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata,
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
      },
    ]);
    await rolledOut(metadata.namespace);
    await settled(metadata.namespace, () => cloud.zones().then(() => undefined, String));
  },
};
