// The Deployments: what they need from the cluster, and whether they are up.
import { isDeepStrictEqual } from 'node:util';
import { Deployment, findCondition, type ObjectOf } from 'evenkeel';
import { CREATE_VERSION_LABEL, type Desired } from './desired/object.ts';
import { PriorityClass } from './kinds.ts';
import type { Pass } from './pass.ts';
import type { CdiContext } from './relations.ts';
import type { Cdi } from './resource.ts';

export type LiveDeployment = ObjectOf<typeof Deployment>;

/** How long a Deployment may have no ready pod before it counts as down. A restart or a move takes less. */
const DOWN_AFTER_MS = 5 * 60_000;

/** Returns the PriorityClass only if it exists, because the API server refuses pods that name a missing one. */
export async function findPriorityClass({ spec }: Cdi, ctx: CdiContext): Promise<string | undefined> {
  const name = spec.priorityClass || 'kubevirt-cluster-critical';
  if (await ctx.get(PriorityClass, name)) return name;
  if (spec.priorityClass) {
    const message = `PriorityClass ${name} does not exist, so CDI's pods run without one`;
    ctx.event({ type: 'Warning', reason: 'PriorityClassNotFound', message });
  }
  return undefined;
}

/** Applies a Deployment, and returns it as it is afterwards. */
export async function rollOut(pass: Pass, desired: Desired): Promise<LiveDeployment | undefined> {
  const { metadata, spec } = desired.manifest as Pick<LiveDeployment, 'metadata' | 'spec'>;
  const before = await pass.find(Deployment, metadata);
  // A Deployment's selector is immutable. Older releases used a different one, so their Deployment is deleted first.
  if (before && !isDeepStrictEqual(before.spec?.selector, spec?.selector)) await pass.remove(Deployment, metadata);
  const result = await pass.apply(keepingVersionLabel(desired, before));
  return result === 'unchanged' ? before : pass.ctx.get(Deployment, metadata);
}

/** Upstream's operator labels the pods with the version that created them. Dropping the label would restart them. */
function keepingVersionLabel(desired: Desired, live: LiveDeployment | undefined): Desired {
  const version = live?.spec?.template.metadata?.labels?.[CREATE_VERSION_LABEL];
  if (version === undefined) return desired;
  const manifest = structuredClone(desired.manifest);
  const { template } = (manifest as Pick<LiveDeployment, 'spec'>).spec!;
  template.metadata = {
    ...template.metadata,
    labels: { [CREATE_VERSION_LABEL]: version, ...template.metadata?.labels },
  };
  return { ...desired, manifest };
}

/** Whether it has no ready pod, and has been unavailable for longer than a restart takes or is scaled to zero. */
export function isDown(deployment: LiveDeployment | undefined): boolean {
  if (!deployment || deployment.status?.readyReplicas) return false;
  if (deployment.spec?.replicas === 0) return true;
  const available = findCondition(deployment, 'Available');
  return available?.status === 'False' && Date.now() - Date.parse(available.lastTransitionTime ?? '') > DOWN_AFTER_MS;
}

/** Whether every pod is ready and runs the current template. */
export function isReady(deployment: LiveDeployment | undefined): boolean {
  if (!deployment || deployment.metadata.deletionTimestamp) return false;
  const { metadata, spec, status = {} } = deployment;
  const counts = [status.replicas, status.updatedReplicas, status.readyReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count = 0) => count === spec?.replicas);
}
