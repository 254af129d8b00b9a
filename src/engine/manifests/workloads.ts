// The pods that run the controllers.
import { CREDENTIALS_SECRET } from './credentials.ts';
import { all, is, itemsIf, itemsOf, ifSet, not, when } from './deferred.ts';
import { credential, literal, OWN_NAME, OWN_NAMESPACE, REDIS_CA_FOLDER, sharedVariables } from './environment.ts';
import { type InstallObject, isSmall, type Layout, nameOf, PORTS } from './layout.ts';
import {
  type Container,
  deployment,
  disruptionBudget,
  imageOf,
  placed,
  type PodSpec,
  spread,
  statefulSet,
} from './pods.ts';
import { valkeySidecar } from './valkey.ts';
import type { Values } from './values.ts';

/** A new pod is ready before an old one goes. */
const SURGE = { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0 } };
const CERTIFICATE_FOLDER = '/etc/evenkeel/webhooks';

export function gateways(layout: Layout): InstallObject[] {
  const { gateway } = layout.values;
  const pod = { ...gatewayPod(layout, 'gateway'), ...spread(layout, 'gateway', gateway) };
  return itemsIf(not(isSmall(layout)), [
    deployment(layout, 'gateway', { replicas: gateway.replicas, strategy: SURGE }, pod),
    disruptionBudget(layout, 'gateway'),
  ]);
}

export function workers(layout: Layout): InstallObject[] {
  const { worker, keda } = layout.values;
  const { container, pod } = role(layout, 'worker');
  const readinessProbe = { httpGet: { path: '/readyz', port: 'http' }, periodSeconds: 5 };
  const containers = [{ ...container, env: [...container.env!, OWN_NAME], readinessProbe }];
  // Under KEDA, each apply would set the count back.
  const rollout = { replicas: when(not(keda.enabled), worker.replicas), strategy: SURGE };
  return itemsIf(not(isSmall(layout)), [
    deployment(layout, 'worker', rollout, { ...pod, ...spread(layout, 'worker', worker), containers }),
    ...itemsIf(is(layout.values.layout, 'ha'), [disruptionBudget(layout, 'worker')]),
  ]);
}

/**
 * Both roles and a Valkey in one pod. Two such pods would be two queues, and one object could run in each. A Deployment
 * starts a new pod as soon as the old one is evicted or deleted, whereas a StatefulSet waits until it has ended.
 */
export function smallPod(layout: Layout): InstallObject[] {
  const pod = gatewayPod(layout, 'run');
  const { container, volume } = valkeySidecar(layout);
  const withValkey = { initContainers: [...pod.initContainers!, container], volumes: [...pod.volumes!, volume] };
  return itemsIf(isSmall(layout), [statefulSet(layout, 'gateway', 1, { ...pod, ...withValkey })]);
}

function gatewayPod(layout: Layout, command: 'gateway' | 'run'): PodSpec {
  const { webhooks, credentialsSecret, values } = layout;
  const { container, pod } = role(layout, command);
  // It runs before the kubelet looks up the gateway's variables. The other pods wait until the Secret is there.
  const credentials = {
    name: 'credentials',
    ...imageOf(layout),
    args: ['credentials', ...(credentialsSecret === CREDENTIALS_SECRET ? [] : [credentialsSecret])],
    env: [OWN_NAMESPACE],
    resources: container.resources,
  };
  const webhookFlags = webhooks && [
    // The kubelet fills in the namespace, as kustomize may have changed it. It does not rename the configurations.
    `--webhook-service=$(${OWN_NAMESPACE.name})/${nameOf('gateway', layout)}`,
    `--webhook-name=${webhooks.name}`,
    `--webhook-port=${PORTS.webhooks}`,
  ];
  const issued = all(webhooks, values.certManager.enabled);
  const gateway: Container = {
    ...container,
    args: [
      ...container.args!,
      ...(webhookFlags ?? []),
      ...itemsIf(issued, [`--webhook-cert-dir=${CERTIFICATE_FOLDER}`]),
    ],
    env: [...container.env!, credential(layout, 'EVENKEEL_TOKEN'), credential(layout, 'EVENKEEL_READ_TOKEN')],
    ports: [...container.ports!, ...(webhooks ? [{ name: 'webhooks', containerPort: PORTS.webhooks }] : [])],
    volumeMounts: [
      ...container.volumeMounts!,
      ...itemsIf(issued, [{ name: 'webhooks', mountPath: CERTIFICATE_FOLDER, readOnly: true }]),
    ],
    // An outage of Redis or of a watch hits every replica, and would take the webhooks off their Service.
    // So would a failing start hook in the small layout, whose one pod is the worker too.
    readinessProbe: {
      httpGet: { path: '/readyz?exclude=redis&exclude=watches&exclude=controllers', port: 'http' },
      periodSeconds: 5,
    },
  };
  const certificate = { name: 'webhooks', secret: { secretName: nameOf('webhooks', layout) } };
  return {
    ...pod,
    volumes: [...pod.volumes!, ...itemsIf(issued, [certificate])],
    initContainers: [credentials],
    containers: [gateway],
  };
}

function role(
  layout: Layout,
  command: 'gateway' | 'worker' | 'run',
): { container: Container; pod: Omit<PodSpec, 'containers'> } {
  const { watchNamespaces, redis, gateway, worker } = layout.values;
  const part = command === 'worker' ? 'worker' : 'gateway';
  const { container, pod } = controllersIn(layout, command === 'gateway' ? gateway : worker);
  const ca = { secretName: redis.caSecret, items: [{ key: 'ca.crt', path: 'ca.crt' }] };
  return {
    container: {
      name: part,
      ...container,
      args: [
        command,
        ...layout.modules.map(literal),
        '--host=::',
        `--port=${PORTS.http}`,
        ...itemsIf(watchNamespaces, [`--namespace=${itemsOf(watchNamespaces).join(',')}`]),
      ],
      env: sharedVariables(layout),
      ports: [{ name: 'http', containerPort: PORTS.http }],
      livenessProbe: { httpGet: { path: '/healthz', port: 'http' }, timeoutSeconds: 5, failureThreshold: 6 },
      volumeMounts: [
        ...container.volumeMounts!,
        ...itemsIf(redis.caSecret, [{ name: 'redis-ca', mountPath: REDIS_CA_FOLDER, readOnly: true }]),
      ],
    },
    pod: {
      serviceAccountName: nameOf(part, layout),
      // The default --shutdown-grace, time to hand runs back, and some room.
      terminationGracePeriodSeconds: 30,
      ...pod,
      volumes: [...pod.volumes!, ...itemsIf(redis.caSecret, [{ name: 'redis-ca', secret: ca }])],
    },
  };
}

/** What any pod needs in order to load the controllers, with this role's resources and placement. */
export function controllersIn(
  layout: Layout,
  chosen: Values['gateway'],
): { container: Omit<Container, 'name'>; pod: Omit<PodSpec, 'containers'> } {
  const { envFrom, extraVolumes, extraVolumeMounts } = layout.values;
  return {
    container: {
      ...imageOf(layout),
      envFrom: ifSet(envFrom),
      resources: chosen.resources,
      volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }, ...(itemsOf(extraVolumeMounts) as never[])],
    },
    pod: { ...placed(chosen), volumes: [{ name: 'tmp', emptyDir: {} }, ...(itemsOf(extraVolumes) as never[])] },
  };
}
