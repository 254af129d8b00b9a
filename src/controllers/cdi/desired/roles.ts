// The ServiceAccounts, roles and bindings of an install.
import { allow, ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount } from 'evenkeel';
import { CDI_GROUP as CDI, FORKLIFT_GROUP as FORKLIFT, operandKinds, UPLOAD_GROUP } from '../kinds.ts';
import { type Desired, metricsLabel, named, want } from './object.ts';

interface Rule {
  apiGroups?: string[];
  resources?: string[];
  nonResourceURLs?: string[];
  verbs: string[];
}

interface Grant {
  rules: Rule[];
  /** The service account that is bound to the role. */
  account?: string;
  groups?: string[];
  /** The binding's name, where it is not the role's. */
  binding?: string;
  /** The built-in ClusterRole that these rules are aggregated into. */
  aggregateTo?: 'admin' | 'edit' | 'view';
}

const CORE = '';
const SNAPSHOT = 'snapshot.storage.k8s.io';
const READ = ['get', 'list', 'watch'];
const ALL = ['*'];

function pluralsIn(group: string): string[] {
  return operandKinds.filter((kind) => kind.group === group).map(({ plural }) => plural);
}

const reviewAccess = allow('authorization.k8s.io', ['subjectaccessreviews'], ['create']);
const cloneFrom = allow(CDI, ['datavolumes/source'], ['create']);
const manageVolumes = [
  allow(CDI, ['datavolumes', 'dataimportcrons', 'datasources'], ALL),
  allow(CDI, ['volumeimportsources', 'volumeuploadsources', 'volumeclonesources'], ALL),
  allow(UPLOAD_GROUP, ['uploadtokenrequests'], ALL),
  allow(FORKLIFT, pluralsIn(FORKLIFT), ALL),
  cloneFrom,
];

const clusterGrants: Record<string, Grant> = {
  'cdi-apiserver': {
    account: 'cdi-apiserver',
    rules: [
      allow(CORE, ['configmaps', 'persistentvolumeclaims', 'persistentvolumes'], READ),
      allow(CORE, ['namespaces'], ['get']),
      reviewAccess,
      allow('storage.k8s.io', ['storageclasses'], READ),
      allow(SNAPSHOT, ['volumesnapshots'], READ),
      allow(CDI, ['datavolumes'], ['get', 'list']),
      allow(CDI, ['datasources'], ['get']),
      allow(CDI, ['volumeclonesources', 'storageprofiles', 'cdis', 'cdiconfigs'], READ),
      allow(CDI, ['cdis/finalizers'], ['update']),
    ],
  },
  cdi: {
    account: 'cdi-sa',
    binding: 'cdi-sa',
    rules: [
      allow(CORE, ['events'], [...READ, 'create', 'patch']),
      allow(CORE, ['persistentvolumeclaims'], [...READ, 'create', 'update', 'patch', 'delete', 'deletecollection']),
      allow(CORE, ['persistentvolumes'], [...READ, 'update']),
      allow(CORE, ['persistentvolumeclaims/finalizers', 'pods/finalizers'], ['update']),
      allow(CORE, ['pods', 'services'], [...READ, 'create', 'delete']),
      allow(CORE, ['namespaces'], READ),
      allow(CORE, ['configmaps'], ['get', 'create']),
      allow(CORE, ['secrets'], ['create']),
      allow('storage.k8s.io', ['storageclasses', 'csidrivers'], READ),
      allow('config.openshift.io', ['proxies', 'infrastructures'], READ),
      allow('config.openshift.io', ['clusterversions'], ['get']),
      allow(CDI, ALL, ALL),
      allow(FORKLIFT, ALL, ALL),
      allow(
        SNAPSHOT,
        ['volumesnapshots', 'volumesnapshotclasses', 'volumesnapshotcontents'],
        [...READ, 'create', 'delete'],
      ),
      allow(SNAPSHOT, ['volumesnapshots'], ['update', 'deletecollection']),
      allow('apiextensions.k8s.io', ['customresourcedefinitions'], READ),
      allow('scheduling.k8s.io', ['priorityclasses'], READ),
      allow('image.openshift.io', ['imagestreams'], READ),
      allow('kubevirt.io', ['virtualmachines/finalizers'], ['update']),
      allow('authentication.k8s.io', ['tokenreviews'], ['create']),
      reviewAccess,
    ],
  },
  'cdi-uploadproxy': { account: 'cdi-uploadproxy', rules: [allow(CORE, ['persistentvolumeclaims'], ['get'])] },
  'cdi-cronjob': {
    account: 'cdi-cronjob',
    rules: [allow(CDI, ['dataimportcrons'], ['get', 'list', 'update', 'patch'])],
  },
  'cdi-metrics-reader': { account: 'cdi-metrics-reader', rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }] },
  'cdi-pprof-reader': { rules: [{ nonResourceURLs: ['/debug/pprof', '/debug/pprof/*'], verbs: ['get'] }] },
  'cdi.kubevirt.io:admin': { aggregateTo: 'admin', rules: manageVolumes },
  'cdi.kubevirt.io:edit': { aggregateTo: 'edit', rules: manageVolumes },
  'cdi.kubevirt.io:view': {
    aggregateTo: 'view',
    rules: [allow(CDI, pluralsIn(CDI), READ), allow(FORKLIFT, pluralsIn(FORKLIFT), READ)],
  },
  'cdi.kubevirt.io:clone-sourcer': { rules: [cloneFrom] },
  'cdi.kubevirt.io:config-reader': {
    // Upstream writes `system:serviceaccount` without the final s, which matches nobody. The first group covers service
    // accounts.
    groups: ['system:authenticated', 'system:serviceaccount'],
    rules: [allow(CDI, ['cdiconfigs', 'storageprofiles'], READ)],
  },
};

const namespaceGrants: Record<string, Grant> = {
  'cdi-apiserver': { account: 'cdi-apiserver', rules: [allow(CORE, ['secrets', 'configmaps'], [...READ, 'create'])] },
  'cdi-deployment': {
    account: 'cdi-sa',
    rules: [
      allow(CORE, ['configmaps'], [...READ, 'create', 'update', 'delete']),
      allow(CORE, ['secrets'], READ),
      allow('batch', ['cronjobs'], [...READ, 'create', 'update', 'deletecollection']),
      allow('batch', ['jobs'], ['list', 'watch', 'create', 'deletecollection']),
      allow('coordination.k8s.io', ['leases'], ['get', 'create', 'update']),
      allow('networking.k8s.io', ['ingresses'], READ),
      allow('route.openshift.io', ['routes'], READ),
    ],
  },
  'cdi-uploadproxy': { account: 'cdi-uploadproxy', rules: [allow(CORE, ['configmaps'], ['get'])] },
};

const prometheusGrant: Grant = {
  account: 'prometheus-k8s',
  rules: [allow(CORE, ['services', 'endpoints', 'pods'], READ)],
};

/** Every rule of every role above. */
export const grantedRules: Rule[] = [
  ...new Set(
    [...Object.values(clusterGrants), ...Object.values(namespaceGrants), prometheusGrant].flatMap(({ rules }) => rules),
  ),
];

export function serviceAccounts(namespace: string): Desired[] {
  return ['cdi-apiserver', 'cdi-sa', 'cdi-uploadproxy', 'cdi-cronjob', 'cdi-metrics-reader'].map((name) =>
    want(ServiceAccount, { metadata: named(name, namespace) }),
  );
}

export function clusterRoles(namespace: string): Desired[] {
  return Object.entries(clusterGrants).flatMap(([name, grant]) => {
    const { rules, aggregateTo, binding = name } = grant;
    const labels = aggregateTo && { [`${ClusterRole.group}/aggregate-to-${aggregateTo}`]: 'true' };
    const role = want(ClusterRole, { metadata: named(name, undefined, labels), rules });
    const bound = bind('ClusterRole', name, grant, namespace);
    return bound.subjects.length > 0
      ? [role, want(ClusterRoleBinding, { metadata: named(binding), ...bound })]
      : [role];
  });
}

export function namespaceRoles(namespace: string): Desired[] {
  return Object.entries(namespaceGrants).flatMap(([name, grant]) => [
    want(Role, { metadata: named(name, namespace), rules: grant.rules }),
    want(RoleBinding, { metadata: named(name, namespace), ...bind('Role', name, grant, namespace) }),
  ]);
}

export function prometheusRole(namespace: string, monitoringNamespace: string): Desired[] {
  const metadata = named('cdi-monitoring', namespace, metricsLabel);
  return [
    want(Role, { metadata, rules: prometheusGrant.rules }),
    want(RoleBinding, { metadata, ...bind('Role', metadata.name, prometheusGrant, monitoringNamespace) }),
  ];
}

interface Binding {
  roleRef: { apiGroup: string; kind: string; name: string };
  subjects: { apiGroup?: string; kind: string; name: string; namespace?: string }[];
}

function bind(kind: string, name: string, { account, groups = [] }: Grant, accountNamespace: string): Binding {
  return {
    roleRef: { apiGroup: Role.group, kind, name },
    subjects: account
      ? [{ kind: 'ServiceAccount', name: account, namespace: accountNamespace }]
      : groups.map((group) => ({ apiGroup: Role.group, kind: 'Group', name: group })),
  };
}
