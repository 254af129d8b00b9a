// What should exist for a client.
import { digest, type Manifest, type ObjectOf, type Pod, type Role, type RoleBinding, toJson } from 'evenkeel';
import { BUNDLE_KEY, type Client } from './resource.ts';

export type PodSpec = NonNullable<ObjectOf<typeof Pod>['spec']>;
type Container = PodSpec['containers'][number];

/** What a pod depends on beside the client's own spec. */
export interface PodInputs {
  /** The contents of everything that it mounts. */
  files: unknown;
  prometheusTls: boolean;
}

export const SPEC_HASH = 'client.openstack.org/pod-spec-hash';

/** The image has a fixed user, which OpenShift allows only under this constraint. */
export const RUN_AS_ANY_USER = {
  apiGroups: ['security.openshift.io'],
  resources: ['securitycontextconstraints'],
  resourceNames: ['anyuid'],
  verbs: ['use'],
};

const HOME = '/home/cloud-admin';
const USER = 42_401;
const BUNDLE_PATH = `/etc/pki/ca-trust/extracted/pem/${BUNDLE_KEY}`;

export function accountOf({ metadata }: Client): Manifest<object> {
  return { metadata: { name: `openstackclient-${metadata.name}` } };
}

export function roleOf(client: Client): Manifest<Pick<ObjectOf<typeof Role>, 'rules'>> {
  return { metadata: { name: `${accountOf(client).metadata.name}-role` }, rules: [RUN_AS_ANY_USER] };
}

export function bindingOf(client: Client): Manifest<Pick<ObjectOf<typeof RoleBinding>, 'roleRef' | 'subjects'>> {
  const { name } = accountOf(client).metadata;
  return {
    metadata: { name: `${name}-rolebinding` },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: roleOf(client).metadata.name },
    subjects: [{ kind: 'ServiceAccount', name, namespace: client.metadata.namespace }],
  };
}

/** The pod carries the hash of its own spec, so a status that was lost or not yet written cannot replace it twice. */
export function podOf(client: Client, inputs: PodInputs): { pod: Manifest<{ spec: PodSpec }>; hash: string } {
  const spec = podSpecOf(client, inputs);
  const hash = digest(toJson(spec));
  const { name } = client.metadata;
  const metadata = { name, labels: { service: 'openstackclient' }, annotations: { [SPEC_HASH]: hash } };
  return { pod: { metadata, spec }, hash };
}

function podSpecOf(client: Client, inputs: PodInputs): PodSpec {
  const { openStackConfigMap, openStackConfigSecret, caBundleSecretName, nodeSelector } = client.spec;
  return {
    serviceAccountName: accountOf(client).metadata.name,
    nodeSelector,
    terminationGracePeriodSeconds: 0,
    tolerations: ['not-ready', 'unreachable'].map((taint) => ({
      key: `node.kubernetes.io/${taint}`,
      operator: 'Exists',
      effect: 'NoExecute',
      tolerationSeconds: 120,
    })),
    containers: [containerOf(client, inputs)],
    volumes: [
      { name: 'openstack-config', configMap: { name: openStackConfigMap } },
      { name: 'openstack-config-secret', secret: { secretName: openStackConfigSecret } },
      ...(caBundleSecretName
        ? [{ name: 'combined-ca-bundle', secret: { secretName: caBundleSecretName, defaultMode: 0o444 } }]
        : []),
    ],
  };
}

function containerOf(client: Client, inputs: PodInputs): Container {
  return {
    name: 'openstackclient',
    image: client.spec.containerImage,
    imagePullPolicy: 'IfNotPresent',
    command: ['/bin/sleep'],
    args: ['infinity'],
    env: environmentOf(client, inputs),
    securityContext: {
      runAsUser: USER,
      runAsGroup: USER,
      runAsNonRoot: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
    },
    volumeMounts: [
      { name: 'openstack-config', subPath: 'clouds.yaml', mountPath: `${HOME}/.config/openstack/clouds.yaml` },
      { name: 'openstack-config-secret', subPath: 'secure.yaml', mountPath: `${HOME}/.config/openstack/secure.yaml` },
      { name: 'openstack-config-secret', subPath: 'cloudrc', mountPath: `${HOME}/cloudrc` },
      ...(client.spec.caBundleSecretName
        ? [{ name: 'combined-ca-bundle', subPath: BUNDLE_KEY, mountPath: BUNDLE_PATH, readOnly: true }]
        : []),
    ],
  };
}

function environmentOf({ metadata, spec }: Client, { files, prometheusTls }: PodInputs): Container['env'] {
  const variables = [
    { name: 'OS_CLOUD', value: 'default' },
    // A subPath mount never follows its source, so a changed file needs a new pod.
    { name: 'CONFIG_HASH', value: digest(toJson(files)) },
    { name: 'PROMETHEUS_HOST', value: `metric-storage-prometheus.${metadata.namespace}.svc` },
    { name: 'PROMETHEUS_PORT', value: '9090' },
    ...(prometheusTls ? [{ name: 'PROMETHEUS_CA_CERT', value: BUNDLE_PATH }] : []),
    ...(spec.env ?? []),
  ];
  const lastByName = new Map(variables.map((variable) => [variable.name, variable]));
  return [...lastByName.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}
