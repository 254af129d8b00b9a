import { credential } from './environment.ts';
import { type InstallObject, type Layout, PORTS } from './layout.ts';
import { deployment } from './workloads.ts';

/** The image starts as root and then becomes this user, which `restricted` does not allow it to do itself. */
const VALKEY_USER = 999;

/**
 * All work waits for Valkey, and by default a pod stays on a dead node for five minutes. This is still long enough for
 * a kubelet to restart without costing the queue.
 */
const TOLERATIONS = ['not-ready', 'unreachable'].map((state) => ({
  key: `node.kubernetes.io/${state}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 30,
}));

/** One Valkey with nothing on disk: after a restart, the gateways queue everything again. */
export function valkeyDeployment(layout: Layout): InstallObject {
  const settings = {
    port: String(PORTS.valkey),
    requirepass: '$(REDIS_PASSWORD)',
    save: '',
    // Below the container's limit, so that a full Valkey refuses writes and is not killed.
    maxmemory: '768mb',
    'maxmemory-policy': 'noeviction',
  };
  const probe = { tcpSocket: { port: 'valkey' }, periodSeconds: 5 };
  const valkey = {
    name: 'valkey',
    image: layout.valkeyImage,
    command: ['valkey-server'],
    args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
    env: [credential('REDIS_PASSWORD')],
    ports: [{ name: 'valkey', containerPort: PORTS.valkey }],
    readinessProbe: probe,
    livenessProbe: probe,
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '1Gi' } },
  };
  return deployment(
    layout,
    'valkey',
    // Two at once would be two queues, and one object could run in each.
    { replicas: 1, strategy: { type: 'Recreate' } },
    {
      automountServiceAccountToken: false,
      securityContext: { runAsUser: VALKEY_USER },
      tolerations: TOLERATIONS,
      containers: [valkey],
    },
  );
}
