// What every platform gets: the namespaces, and three objects in the applications namespace.
import { isDeepStrictEqual } from 'node:util';
import { ConfigMap, Namespace, NetworkPolicy, type ObjectOf, RoleBinding } from 'evenkeel';
import type { DsciContext } from './relations.ts';
import type { Intent } from './intent.ts';
import type { Settings } from './settings.ts';

export const ANY_UID_ROLE = 'system:openshift:scc:anyuid';

const GENERATED = { 'opendatahub.io/generated-namespace': 'true' };
const MONITORED = { 'openshift.io/cluster-monitoring': 'true' };
const BASELINE_SECURITY = { 'pod-security.kubernetes.io/enforce': 'baseline' };
const OPENSHIFT_NAMESPACES = [
  'openshift-host-network',
  'openshift-monitoring',
  'openshift-cluster-observability-operator',
];

/** Creates the namespaces that are absent. Returns what there is to wait for. */
export async function ensureNamespaces(intent: Intent, ctx: DsciContext): Promise<string[]> {
  const awaited: string[] = [];
  for (const name of new Set([intent.appNamespace, intent.monitoringNamespace ?? intent.appNamespace])) {
    const monitored = name === intent.monitoringNamespace;
    if ((await ctx.get(Namespace, name))?.metadata.deletionTimestamp) {
      awaited.push(`Namespace ${name} to finish terminating`);
      continue;
    }
    const labels = { ...GENERATED, ...BASELINE_SECURITY, ...(monitored && MONITORED) };
    await ctx.apply(Namespace, { metadata: { name, labels } }, { mode: 'share', createOnly: true });
    if (monitored)
      await ctx.update(Namespace, name, ({ metadata }) => Object.assign((metadata.labels ??= {}), MONITORED));
  }
  return awaited;
}

export async function applyBaseline({ appNamespace: namespace }: Intent, ctx: DsciContext): Promise<void> {
  const metadata = { name: namespace, namespace };
  // If an object has another owner, that is a deleted DSCInitialization whose objects have not been garbage collected
  // yet.
  const options = { mode: 'adopt', ifForeign: 'share' } as const;

  const spec = policySpec(namespace, ctx.settings.DSCI_NETWORK_POLICY);
  await ctx.apply(NetworkPolicy, { metadata, spec }, options);
  // An apply cannot remove egress rules that somebody else added, so they need an update.
  await ctx.update(NetworkPolicy, metadata, (policy) => delete policy.spec?.egress);

  await ctx.apply(ConfigMap, { metadata: { name: 'odh-common-config', namespace }, data: { namespace } }, options);

  // An apply replaces the whole list of subjects, and other controllers add theirs to it.
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: ANY_UID_ROLE };
  await ctx.apply(RoleBinding, { metadata, roleRef }, options);
  await ctx.update(RoleBinding, metadata, (binding) => addDefaultAccount(binding, namespace));
}

function policySpec(namespace: string, mode: Settings['DSCI_NETWORK_POLICY']): ObjectOf<typeof NetworkPolicy>['spec'] {
  const admitted: Record<string, string>[] = [
    GENERATED,
    { 'opendatahub.io/application-namespace': 'true' },
    { 'network.openshift.io/policy-group': 'ingress' },
    ...[...OPENSHIFT_NAMESPACES, namespace].map((name) => ({ 'kubernetes.io/metadata.name': name })),
  ];
  const from = admitted.map((matchLabels) => ({ namespaceSelector: { matchLabels } }));
  return { podSelector: {}, policyTypes: ['Ingress'], ingress: [mode === 'open' ? {} : { from }] };
}

function addDefaultAccount(binding: ObjectOf<typeof RoleBinding>, namespace: string): void {
  const subjects = (binding.subjects ??= []);
  const account = { kind: 'ServiceAccount', name: 'default', namespace };
  if (!subjects.some((subject) => isDeepStrictEqual(subject, account))) subjects.push(account);
}
