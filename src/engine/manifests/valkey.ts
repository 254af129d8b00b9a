// An install's own Valkey. It keeps nothing on disk: after a restart, the gateways queue everything again.
import { itemsIf, itemsOf, not, when } from './deferred.ts';
import { credential } from './environment.ts';
import { hasValkey, type InstallObject, type Layout, PORTS } from './layout.ts';
import { type Container, deployment, placed, type PodSpec } from './pods.ts';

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

/** The one Valkey of the standard layout. */
export function singleValkey(layout: Layout): InstallObject[] {
  const probe = { tcpSocket: { port: 'valkey' }, periodSeconds: 5 };
  const containers = [{ ...valkeyContainer(layout), readinessProbe: probe, livenessProbe: probe }];
  // Two at once would be two queues, and one object could run in each.
  const rollout = { replicas: 1, strategy: { type: 'Recreate' } };
  return itemsIf(hasValkey(layout, 'standard'), [
    deployment(layout, 'valkey', rollout, { ...valkeyPod(layout), containers }),
  ]);
}

/** As an init container that goes on running, it starts before the engine, and stops after the last run has ended. */
export function valkeySidecar(layout: Layout): { container: Container; volume: { name: string; emptyDir: object } } {
  const volume = { name: 'no-token', emptyDir: {} };
  const container = {
    ...valkeyContainer(layout, { bind: '127.0.0.1' }),
    restartPolicy: 'Always',
    ports: undefined,
    livenessProbe: answers(PORTS.valkey),
    securityContext: valkeyUser(layout),
    // Kubernetes mounts the pod's token in each container that has nothing else at this path.
    volumeMounts: [{ name: volume.name, mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', readOnly: true }],
  };
  return { container, volume };
}

export function valkeyPod(layout: Layout): Omit<PodSpec, 'containers'> {
  const { valkey } = layout.values;
  return {
    automountServiceAccountToken: false,
    securityContext: valkeyUser(layout),
    ...placed(valkey),
    // Of the tolerations that match a taint, the first counts.
    tolerations: [...itemsOf(valkey.tolerations), ...TOLERATIONS],
  };
}

export function valkeyContainer(layout: Layout, more: Record<string, string> = {}): Container {
  const { image, maxMemory, resources } = layout.values.valkey;
  const settings = {
    port: String(PORTS.valkey),
    requirepass: '$(REDIS_PASSWORD)',
    save: '',
    maxmemory: maxMemory,
    'maxmemory-policy': 'noeviction',
    ...more,
  };
  return {
    name: 'valkey',
    image,
    command: ['valkey-server'],
    args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
    env: [credential(layout, 'REDIS_PASSWORD')],
    ports: [{ name: 'valkey', containerPort: PORTS.valkey }],
    resources,
  };
}

/** A probe that asks the server on this port, and looks for a line in its answer. A frozen server still accepts connections. */
export function answers(port: number, command = 'ping', line = 'PONG'): NonNullable<Container['livenessProbe']> {
  const ask = `REDISCLI_AUTH="$REDIS_PASSWORD" valkey-cli -p ${port} ${command} | grep -qxE '${line}'`;
  return { exec: { command: ['sh', '-c', ask] }, timeoutSeconds: 5, failureThreshold: 6 };
}

/** OpenShift gives each pod a user from its namespace's range, and refuses any other. */
function valkeyUser({ values }: Layout): { runAsUser: number } {
  return { runAsUser: when(not(values.openShift), VALKEY_USER) };
}
