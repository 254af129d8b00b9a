import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestCluster } from 'evenkeel/testing';

/** Writes a kubeconfig for the sandbox, with another address or user, and returns its path. */
export function writeKubeconfig(
  { controlPlane }: Pick<TestCluster, 'controlPlane'>,
  { server = controlPlane.server, user = { token: controlPlane.token } as object } = {},
) {
  const path = join(controlPlane.directory, `${randomUUID()}.kubeconfig`);
  const cluster = { server, 'certificate-authority-data': btoa(controlPlane.ca) };
  writeFileSync(
    path,
    JSON.stringify({
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user }],
    }),
  );
  return path;
}
