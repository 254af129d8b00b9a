import type { InputOf, Manifest, ObjectOf, StatefulSet } from 'evenkeel';
import type { Valkey } from './resources.ts';

export const labelsOf = (name: string): Record<string, string> => ({ 'example.com/valkey': name });

/** valkey-cli takes its password from this variable, so no command holds it. */
export const passwordOf = (name: string): { name: string; valueFrom: object } => ({
  name: 'REDISCLI_AUTH',
  valueFrom: { secretKeyRef: { name, key: 'password' } },
});

export function statefulSetOf({
  metadata: { name },
  spec,
}: ObjectOf<typeof Valkey>): Manifest<InputOf<typeof StatefulSet>> {
  const labels = labelsOf(name);
  const directives = {
    ...spec.config,
    dir: '/data',
    requirepass: '$(REDISCLI_AUTH)',
    masterauth: '$(REDISCLI_AUTH)',
    // No server starts as the primary. One that came back empty would otherwise wipe its replicas.
    replicaof: `${name} 6379`,
  };
  const isInSync = "valkey-cli info replication | grep -E 'role:master|master_link_status:up'";
  const server = {
    name: 'valkey',
    image: spec.image,
    command: ['valkey-server', ...Object.entries(directives).flatMap(([key, value]) => [`--${key}`, value])],
    env: [passwordOf(name)],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    readinessProbe: { exec: { command: ['sh', '-c', isInSync] }, periodSeconds: 2, timeoutSeconds: 5 },
  };
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: spec.storage } } };
  return {
    metadata: { name },
    spec: {
      replicas: spec.replicas + 1,
      selector: { matchLabels: labels },
      podManagementPolicy: 'Parallel',
      // Kubernetes does not know which pod is the primary, so the controller restarts them.
      updateStrategy: { type: 'OnDelete' },
      template: { metadata: { labels }, spec: { containers: [server] } },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
    },
  };
}
