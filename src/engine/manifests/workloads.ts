import type { V1Container, V1DeploymentSpec, V1EnvVar, V1PodSpec } from '@kubernetes/client-node';
import { Deployment, PodDisruptionBudget } from '../../model/resource/builtin.ts';
import type { Wire } from '../../model/resource/wire.ts';
import { credential, literal, REDIS_CA_FOLDER, sharedVariables } from './environment.ts';
import { type InstallObject, labelsOf, type Layout, nameOf, objectOf, type Part, PORTS, selectorOf } from './layout.ts';

type Container = Wire<V1Container>;
type PodSpec = Wire<V1PodSpec>;

/** A new pod is ready before an old one goes. */
const SURGE = { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0 } };

export function gatewayDeployment(layout: Layout): InstallObject {
  const { home, image, webhooks } = layout;
  const { container, pod } = role(layout, 'gateway', '512Mi');
  const namespace = { name: 'EVENKEEL_NAMESPACE', value: home };
  // It runs before the kubelet looks up the gateway's variables. The other pods wait until the Secret is there.
  const credentials = { name: 'credentials', image, args: ['credentials'], env: [namespace] };
  const webhookFlags = [`--webhook-service=${home}/${nameOf('gateway')}`, `--webhook-port=${PORTS.webhooks}`];
  const gateway: Container = {
    ...container,
    args: [...container.args!, ...(webhooks ? webhookFlags : [])],
    env: [...container.env!, namespace, credential('EVENKEEL_TOKEN'), credential('EVENKEEL_READ_TOKEN')],
    ports: [...container.ports!, ...(webhooks ? [{ name: 'webhooks', containerPort: PORTS.webhooks }] : [])],
    // An outage of Redis or of a watch hits every replica, and would take the webhooks off their Service.
    readinessProbe: { httpGet: { path: '/readyz?exclude=redis&exclude=watches', port: 'http' }, periodSeconds: 5 },
  };
  return deployment(
    layout,
    'gateway',
    { replicas: 2, strategy: SURGE },
    {
      ...pod,
      initContainers: [{ ...credentials, resources: container.resources }],
      containers: [gateway],
      topologySpreadConstraints: [
        {
          maxSkew: 1,
          topologyKey: 'kubernetes.io/hostname',
          whenUnsatisfiable: 'ScheduleAnyway',
          labelSelector: { matchLabels: selectorOf('gateway') },
        },
      ],
    },
  );
}

export function disruptionBudget(layout: Layout): InstallObject {
  const selector = { matchLabels: selectorOf('gateway') };
  const spec = { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector };
  return objectOf(layout, 'gateway', PodDisruptionBudget, { spec });
}

export function workerDeployment(layout: Layout): InstallObject {
  const { container, pod } = role(layout, 'worker', '1Gi');
  const own = (name: string, fieldPath: string): V1EnvVar => ({ name, valueFrom: { fieldRef: { fieldPath } } });
  const env = [
    ...container.env!,
    own('EVENKEEL_NAMESPACE', 'metadata.namespace'),
    own('EVENKEEL_POD', 'metadata.name'),
  ];
  const worker = {
    ...container,
    env,
    readinessProbe: { httpGet: { path: '/readyz', port: 'http' }, periodSeconds: 5 },
  };
  return deployment(layout, 'worker', { replicas: layout.workers, strategy: SURGE }, { ...pod, containers: [worker] });
}

/** A Deployment whose pods meet the `restricted` level. */
export function deployment(
  layout: Layout,
  part: Part,
  rollout: Pick<V1DeploymentSpec, 'replicas' | 'strategy'>,
  { initContainers, containers, securityContext, ...pod }: PodSpec,
): InstallObject {
  const confined = (container: Container): Container => ({
    ...container,
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  });
  const spec: PodSpec = {
    ...pod,
    enableServiceLinks: false,
    securityContext: { ...securityContext, runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    initContainers: initContainers?.map(confined),
    containers: containers.map(confined),
  };
  const template = { metadata: { labels: labelsOf(layout, part) }, spec };
  return objectOf(layout, part, Deployment, {
    spec: { ...rollout, selector: { matchLabels: selectorOf(part) }, template },
  });
}

function role(
  layout: Layout,
  part: 'gateway' | 'worker',
  memoryLimit: string,
): { container: Container; pod: Omit<PodSpec, 'containers'> } {
  const { image, modules, namespaces, envSecret, redisCaSecret } = layout;
  const ca = redisCaSecret && { secretName: redisCaSecret, items: [{ key: 'ca.crt', path: 'ca.crt' }] };
  const container: Container = {
    name: part,
    image,
    args: [
      part,
      ...modules.map(literal),
      '--host=::',
      `--port=${PORTS.http}`,
      ...(namespaces ? [`--namespace=${namespaces.join(',')}`] : []),
    ],
    envFrom: envSecret ? [{ secretRef: { name: envSecret } }] : undefined,
    env: sharedVariables(layout),
    ports: [{ name: 'http', containerPort: PORTS.http }],
    livenessProbe: { httpGet: { path: '/healthz', port: 'http' }, timeoutSeconds: 5, failureThreshold: 6 },
    // No CPU limit, because throttling would delay every run and every webhook.
    resources: { requests: { cpu: '100m', memory: '192Mi' }, limits: { memory: memoryLimit } },
    volumeMounts: [
      { name: 'tmp', mountPath: '/tmp' },
      ...(ca ? [{ name: 'redis-ca', mountPath: REDIS_CA_FOLDER, readOnly: true }] : []),
    ],
  };
  const pod = {
    serviceAccountName: nameOf(part),
    // The default --shutdown-grace, time to hand runs back, and some room.
    terminationGracePeriodSeconds: 30,
    volumes: [{ name: 'tmp', emptyDir: {} }, ...(ca ? [{ name: 'redis-ca', secret: ca }] : [])],
  };
  return { container, pod };
}
