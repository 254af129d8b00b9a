// What every platform gets: the namespaces, and three objects in the applications namespace.
import { isDeepStrictEqual } from 'node:util';
import { ConfigMap, Namespace, NetworkPolicy, type ObjectOf, RoleBinding } from 'evenkeel';
import type { DsciContext } from './relations.ts';
import type { Installer, InstallOptions } from './installer.ts';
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

/**
 * An object that has no owner is adopted only if it holds just what this controller puts there. Upstream's operator
 * leaves its ConfigMap so. A policy that admits all is not enough to go by, as users write those too.
 */
export async function applyBaseline(
  { appNamespace: namespace }: Intent,
  installer: Installer,
  ctx: DsciContext,
): Promise<void> {
  const metadata = { name: namespace, namespace };

  const policy = { metadata, spec: policySpec(namespace, ctx.settings.DSCI_NETWORK_POLICY) };
  if (await installer.apply(NetworkPolicy, policy, adoptIfItHas({ spec: policySpec(namespace, 'restricted') }))) {
    // An apply cannot remove egress rules that somebody else added, so they need an update.
    await ctx.update(NetworkPolicy, metadata, ({ spec }) => delete spec?.egress);
  }

  const data = { namespace };
  await installer.apply(
    ConfigMap,
    { metadata: { name: 'odh-common-config', namespace }, data },
    adoptIfItHas({ data }),
  );

  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: ANY_UID_ROLE };
  const account = { kind: 'ServiceAccount', name: 'default', namespace };
  if (await installer.apply(RoleBinding, { metadata, roleRef }, adoptIfItHas({ roleRef, subjects: [account] }))) {
    // An apply replaces the whole list of subjects, and other controllers add theirs to it.
    await ctx.update(RoleBinding, metadata, (binding) => {
      const subjects = (binding.subjects ??= []);
      if (!subjects.some((subject) => isDeepStrictEqual(subject, account))) subjects.push(account);
    });
  }
}

function adoptIfItHas(fields: Record<string, unknown>): InstallOptions {
  return {
    isOurs: (found) => Object.entries(fields).every(([field, value]) => isDeepStrictEqual(found[field], value)),
  };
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
