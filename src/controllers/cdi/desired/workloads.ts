// The three Deployments, and the Services in front of them.
import type { V1Affinity, V1Container, V1EnvVar, V1Probe, V1ServicePort, V1Volume } from '@kubernetes/client-node';
import { Deployment, Service, type Wire } from 'evenkeel';
import type { Cdi } from '../resource.ts';
import type { Settings } from '../settings.ts';
import { BUNDLE_KEY } from './chains.ts';
import {
  COMPONENT_LABEL,
  type Desired,
  inheritedLabels,
  type Labels,
  metricsLabel,
  named,
  PART_OF_LABEL,
  VERSION_LABEL,
  want,
} from './object.ts';

export const API_SERVER = 'cdi-apiserver';
export const CONTROLLER = 'cdi-deployment';
export const UPLOAD_PROXY = 'cdi-uploadproxy';
export const API_SERVICE = 'cdi-api';
export const DEPLOYMENTS = [API_SERVER, CONTROLLER, UPLOAD_PROXY];

const PORT = 8443;
/** `cdi-apiserver` creates this Secret when it starts. The other two wait for it. */
export const SIGNING_KEY = 'cdi-api-signing-key';

export interface WorkloadInputs {
  cdi: Cdi;
  settings: Settings;
  /** Set only if the PriorityClass exists. */
  priorityClassName: string | undefined;
}

/** A volume and where it is mounted. Volume names must not change, because users' patches refer to them. */
interface Mount {
  volume: Wire<V1Volume>;
  mountPath: string;
  readOnly?: true;
}

/** What sets one Deployment apart from the others. */
interface Component extends Pick<V1Container, 'name' | 'image' | 'ports' | 'env'> {
  account: string;
  replicas: number | undefined;
  labels?: Labels;
  probe: Wire<V1Probe>;
  mounts: Mount[];
}

export function services(namespace: string): Desired[] {
  const https = { port: 443, targetPort: PORT };
  const service = (name: string, selector: Labels, port: Wire<V1ServicePort>): Desired =>
    want(Service, {
      metadata: named(name, namespace, selector),
      spec: { type: 'ClusterIP', selector, ports: [{ ...port, protocol: 'TCP' }] },
    });
  return [
    service(API_SERVICE, { [COMPONENT_LABEL]: API_SERVER }, https),
    service(UPLOAD_PROXY, { [COMPONENT_LABEL]: UPLOAD_PROXY }, https),
    service('cdi-prometheus-metrics', metricsLabel, { name: 'metrics', port: PORT, targetPort: 'metrics' }),
  ];
}

export function deployments(inputs: WorkloadInputs): Desired[] {
  return [apiServer, controller, uploadProxy].map((component) => deployment(component(inputs), inputs));
}

const healthz: Wire<V1Probe> = { httpGet: { scheme: 'HTTPS', port: PORT, path: '/healthz' } };
const installerLabels = [
  fromLabel('INSTALLER_PART_OF_LABEL', PART_OF_LABEL),
  fromLabel('INSTALLER_VERSION_LABEL', VERSION_LABEL),
];

function apiServer({ cdi, settings }: WorkloadInputs): Component {
  return {
    name: API_SERVER,
    account: API_SERVER,
    image: settings.APISERVER_IMAGE,
    replicas: cdi.spec.infra?.apiServerReplicas,
    ports: [{ name: API_SERVER, containerPort: PORT, protocol: 'TCP' }],
    probe: healthz,
    env: installerLabels,
    mounts: [
      { ...bundle('ca-bundle', 'cdi-apiserver-signer-bundle', '/var/run/certs'), readOnly: true },
      { ...keyPair('server-cert', 'cdi-apiserver-server-cert'), readOnly: true },
    ],
  };
}

function controller({ cdi, settings }: WorkloadInputs): Component {
  return {
    name: CONTROLLER,
    account: 'cdi-sa',
    image: settings.CONTROLLER_IMAGE,
    replicas: cdi.spec.infra?.deploymentReplicas,
    labels: metricsLabel,
    ports: [{ name: 'metrics', containerPort: PORT, protocol: 'TCP' }],
    probe: { exec: { command: ['cat', '/tmp/ready'] } },
    env: [
      { name: 'IMPORTER_IMAGE', value: settings.IMPORTER_IMAGE },
      { name: 'CLONER_IMAGE', value: settings.CLONER_IMAGE },
      { name: 'UPLOADSERVER_IMAGE', value: settings.UPLOAD_SERVER_IMAGE },
      { name: 'UPLOADPROXY_SERVICE', value: UPLOAD_PROXY },
      { name: 'OVIRT_POPULATOR_IMAGE', value: settings.OVIRT_POPULATOR_IMAGE },
      { name: 'PULL_POLICY', value: cdi.spec.imagePullPolicy ?? settings.PULL_POLICY },
      ...installerLabels,
    ],
    mounts: [
      {
        volume: { name: SIGNING_KEY, secret: { secretName: SIGNING_KEY, ...files('id_rsa.pub', 'id_rsa') } },
        mountPath: '/var/run/cdi/token/keys',
      },
      keyPair('uploadserver-ca-cert', 'cdi-uploadserver-signer'),
      keyPair('uploadserver-client-ca-cert', 'cdi-uploadserver-client-signer'),
      bundle('uploadserver-ca-bundle', 'cdi-uploadserver-signer-bundle', '/var/run/ca-bundle'),
      bundle('uploadserver-client-ca-bundle', 'cdi-uploadserver-client-signer-bundle', '/var/run/ca-bundle'),
    ],
  };
}

function uploadProxy({ cdi, settings }: WorkloadInputs): Component {
  return {
    name: UPLOAD_PROXY,
    account: UPLOAD_PROXY,
    image: settings.UPLOAD_PROXY_IMAGE,
    replicas: cdi.spec.infra?.uploadProxyReplicas,
    probe: healthz,
    env: [{ name: 'APISERVER_PUBLIC_KEY', valueFrom: { secretKeyRef: { name: SIGNING_KEY, key: 'id_rsa.pub' } } }],
    mounts: [
      { ...keyPair('server-cert', 'cdi-uploadproxy-server-cert'), readOnly: true },
      { ...keyPair('client-cert', 'cdi-uploadserver-client-cert'), readOnly: true },
    ],
  };
}

function deployment(component: Component, { cdi, settings, priorityClassName }: WorkloadInputs): Desired {
  const { name, account, image, replicas = 1, ports, env, probe, mounts } = component;
  const { infra = {}, config = {}, imagePullPolicy = settings.PULL_POLICY } = cdi.spec;
  const matchLabels = { [COMPONENT_LABEL]: name };
  const metadata = named(name, settings.CDI_NAMESPACE, {
    ...matchLabels,
    'np.kubevirt.io/allow-access-cluster-services': 'true',
    ...component.labels,
    ...inheritedLabels(cdi.metadata),
  });
  const container: V1Container = {
    name,
    image,
    imagePullPolicy,
    args: [`-v=${config.logVerbosity ?? settings.VERBOSITY}`],
    ports,
    env,
    volumeMounts: mounts.map(({ volume, ...mount }) => ({ name: volume.name, ...mount })),
    resources: { requests: { cpu: '100m', memory: '150Mi' } },
    readinessProbe: {
      ...probe,
      initialDelaySeconds: 2,
      periodSeconds: 5,
      timeoutSeconds: 1,
      failureThreshold: 3,
      successThreshold: 1,
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: {
      runAsNonRoot: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
  return want(Deployment, {
    metadata,
    spec: {
      replicas: Math.max(replicas, 1),
      selector: { matchLabels },
      template: {
        metadata: { labels: metadata.labels, annotations: { 'openshift.io/required-scc': 'restricted-v2' } },
        spec: {
          serviceAccountName: account,
          securityContext: { runAsNonRoot: true },
          priorityClassName,
          imagePullSecrets: config.imagePullSecrets,
          nodeSelector: infra.nodeSelector,
          tolerations: infra.tolerations,
          affinity: spreadOverNodes(name, infra.affinity),
          containers: [container],
          volumes: mounts.map(({ volume }) => volume),
        },
      },
    },
  });
}

function spreadOverNodes(name: string, affinity: Wire<V1Affinity> = {}): Wire<V1Affinity> {
  const podAffinityTerm = {
    labelSelector: { matchExpressions: [{ key: COMPONENT_LABEL, operator: 'In', values: [name] }] },
    topologyKey: 'kubernetes.io/hostname',
  };
  const preferred = affinity.podAntiAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  return {
    ...affinity,
    podAntiAffinity: {
      ...affinity.podAntiAffinity,
      preferredDuringSchedulingIgnoredDuringExecution: [...preferred, { weight: 1, podAffinityTerm }],
    },
  };
}

function fromLabel(name: string, label: string): V1EnvVar {
  return { name, valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: `metadata.labels['${label}']` } } };
}

function keyPair(name: string, secretName: string): Mount {
  return {
    volume: { name, secret: { secretName, ...files('tls.crt', 'tls.key') } },
    mountPath: `/var/run/certs/${secretName}`,
  };
}

function bundle(name: string, configMap: string, folder: string): Mount {
  return {
    volume: { name, configMap: { name: configMap, ...files(BUNDLE_KEY) } },
    mountPath: `${folder}/${configMap}`,
  };
}

function files(...keys: string[]): { defaultMode: number; items: { key: string; path: string }[] } {
  return { defaultMode: 0o644, items: keys.map((key) => ({ key, path: key })) };
}
