import { Deployment } from 'evenkeel';
import semver from 'semver';
import { blocked } from './blocked.ts';
import { CREATE_VERSION_LABEL, UPDATE_VERSION_LABEL } from './desired/object.ts';
import { inventory } from './desired/plan.ts';
import { CONTROLLER } from './desired/workloads.ts';
import type { Pass } from './pass.ts';
import { type CdiContext, prunedKinds } from './relations.ts';

/** The version of an install that is being taken back. A new or restored resource has no status that says it. */
export async function findInstalledVersion(pass: Pass): Promise<string | undefined> {
  const controller = await pass.find(Deployment, { name: CONTROLLER, namespace: pass.ctx.settings.CDI_NAMESPACE });
  const labels = controller?.metadata.labels;
  return labels?.[UPDATE_VERSION_LABEL] ?? labels?.[CREATE_VERSION_LABEL];
}

/** Starts an upgrade if the configured version calls for one. Throws `DowngradeRefused`. */
export function checkVersion({ status, settings }: CdiContext): void {
  const configured = settings.OPERATOR_VERSION;
  const { observedVersion: observed } = status;
  const order = compare(configured, observed);
  if (order < 0) {
    const message = `OPERATOR_VERSION is ${configured}, and ${observed} is installed. CDI cannot be downgraded`;
    throw blocked('DowngradeRefused', message);
  }
  if (order > 0 && (observed || status.phase !== 'Deploying')) status.phase = 'Upgrading';
  status.operatorVersion = status.targetVersion = configured;
}

/** Versions that cannot be put in order count as an upgrade when they differ. */
function compare(configured: string, observed: string | undefined): number {
  if (observed && semver.valid(configured) && semver.valid(observed)) return semver.compare(configured, observed);
  return configured === observed ? 0 : 1;
}

/** Deletes what an earlier version installed and this one does not. */
export async function removeLeftovers(pass: Pass): Promise<void> {
  const { ctx } = pass;
  // With cluster resources turned off, somebody else manages them. They count as wanted here, so that they are not
  // deleted.
  const wanted = inventory({ ...ctx.settings, DEPLOY_CLUSTER_RESOURCES: true });
  for (const kind of prunedKinds) {
    for (const object of await pass.installed(kind)) {
      const isWanted = wanted.some((entry) => entry.kind === kind && entry.name.name === object.metadata.name);
      if (!isWanted && ctx.owns(object)) await pass.delete(kind, object, { propagation: 'Foreground' });
    }
  }
}
