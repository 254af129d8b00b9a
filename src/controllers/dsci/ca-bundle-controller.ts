import { ConfigMap, type ContextOf, defineController, ignoreStatus, Namespace, ReconcileError } from 'evenkeel';
import { caBundleProblem } from './ca-bundle.ts';
import { DSCInitialization } from './resource.ts';
import { activeInstance } from './singleton.ts';

export const CA_BUNDLE_NAME = 'odh-trusted-ca-bundle';
export const INJECT_ANNOTATION = 'security.opendatahub.io/inject-trusted-ca-bundle';

const PART_OF = 'app.kubernetes.io/part-of';
const LABELS = {
  [PART_OF]: 'opendatahub-operator',
  // On seeing this label, OpenShift adds the cluster's own CAs under the key `ca-bundle.crt`.
  'config.openshift.io/inject-trusted-cabundle': 'true',
};
const RESERVED = /^(default$|openshift$|openshift-|kube-)/;
/** What Go reads as false. Upstream takes any other value as consent. */
const FALSE = ['false', 'False', 'FALSE', 'f', 'F', '0'];

const relations = { resource: Namespace, owns: [ConfigMap], reads: [ignoreStatus(DSCInitialization)] };

/** Keeps the trusted CA bundle in each namespace. A run is for one namespace, so a new one costs the same in any cluster. */
export const caBundleController = defineController({
  ...relations,
  name: 'trusted-ca-bundle',

  async reconcile({ metadata }, ctx) {
    if (RESERVED.test(metadata.name) || metadata.deletionTimestamp) return;
    const { dsci } = await activeInstance(ctx);
    // Pods mount the bundle, so only a resource that says so has it removed.
    if (!dsci || dsci.metadata.deletionTimestamp || dsci.metadata.annotations?.['evenkeel.dev/paused'] === 'true')
      return;

    const { managementState = 'Removed', customCABundle = '' } = dsci.spec.trustedCABundle ?? {};
    if (managementState === 'Removed' || FALSE.includes(metadata.annotations?.[INJECT_ANNOTATION] ?? '')) {
      await ctx.prune(ConfigMap, { keep: [] });
    } else if (managementState === 'Managed' && !caBundleProblem(dsci.spec)) {
      await publish(metadata.name, customCABundle, ctx);
    }
  },
});

async function publish(namespace: string, pem: string, ctx: ContextOf<typeof relations>): Promise<void> {
  const metadata = { name: CA_BUNDLE_NAME, namespace, labels: LABELS };
  const manifest = { metadata, data: { 'odh-ca-bundle.crt': `${pem.trim()}\n` } };
  try {
    await ctx.apply(ConfigMap, manifest);
  } catch (error) {
    if (!(error instanceof ReconcileError && error.reason === 'NotOwned')) throw error;
    const found = await ctx.get(ConfigMap, metadata);
    if (!found || found.metadata.labels?.[PART_OF] === LABELS[PART_OF]) {
      await ctx.apply(ConfigMap, manifest, { mode: 'adopt', ifForeign: 'share' });
    } else {
      const message = `Somebody else made ConfigMap ${namespace}/${CA_BUNDLE_NAME}. Delete it to get the trusted CA bundle`;
      ctx.event({ type: 'Warning', reason: 'NotOwned', message });
    }
  }
}
