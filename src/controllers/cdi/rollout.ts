// The Deployments: what they need from the cluster, and whether they are up.
import { isDeepStrictEqual } from 'node:util';
import { Deployment, type ObjectOf } from 'evenkeel';
import type { Desired } from './desired/object.ts';
import { PriorityClass } from './kinds.ts';
import type { Pass } from './pass.ts';
import type { CdiContext } from './relations.ts';
import type { Cdi } from './resource.ts';

export type LiveDeployment = ObjectOf<typeof Deployment>;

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
  if (before && !isDeepStrictEqual(before.spec?.selector, spec?.selector)) await pass.delete(Deployment, before);
  return (await pass.apply(desired)) === 'unchanged' ? before : pass.ctx.get(Deployment, metadata);
}

/** Whether every pod is ready and runs the current template. */
export function isReady(deployment: LiveDeployment | undefined): boolean {
  if (!deployment || deployment.metadata.deletionTimestamp) return false;
  const { metadata, spec, status = {} } = deployment;
  const counts = [status.replicas, status.updatedReplicas, status.readyReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count = 0) => count === spec?.replicas);
}
