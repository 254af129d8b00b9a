import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Namespace } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { issueCa } from '../src/toolkit/pki/issue.ts';
import { Measured } from './harness.ts';

const folder = join(import.meta.dirname, 'pepr');

/** Pepr keeps its own state in this kind, and does not start without it. */
export const peprStoreCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'peprstores.pepr.dev' },
  spec: {
    group: 'pepr.dev',
    scope: 'Namespaced',
    names: { kind: 'PeprStore', plural: 'peprstores' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

/** Installs Pepr if need be, and returns a function that starts one of the modules in bench/pepr. */
export async function preparePepr(cluster: TestCluster): Promise<(module: string, env: NodeJS.ProcessEnv) => Measured> {
  if (!existsSync(join(folder, 'node_modules'))) {
    execFileSync('npm', ['ci', '--legacy-peer-deps', '--ignore-scripts'], { cwd: folder, stdio: ['ignore', 2, 2] });
  }
  const { directory, kubeconfig } = cluster.controlPlane;
  await cluster.create(Namespace, { metadata: { name: 'pepr-system' } });
  const { cert, key } = await issueCa({ commonName: 'pepr', lifetime: '1d' });
  const files = { SSL_CERT_PATH: join(directory, 'pepr.crt'), SSL_KEY_PATH: join(directory, 'pepr.key') };
  writeFileSync(files.SSL_CERT_PATH, cert);
  writeFileSync(files.SSL_KEY_PATH, key);
  return (module, env) => new Measured([join(folder, module)], { KUBECONFIG: kubeconfig, ...files, ...env });
}
