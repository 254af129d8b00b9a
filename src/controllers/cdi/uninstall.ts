import {
  ConfigMap,
  controllerOf,
  Deployment,
  done,
  isRecord,
  messageOf,
  Pod,
  ReconcileError,
  type Result,
  Service,
  type Unvalidated,
  waiting,
} from 'evenkeel';
import { listed } from './blocked.ts';
import { deleteCrds, disownCrds } from './crds/install.ts';
import { COMPONENT_LABEL } from './desired/object.ts';
import { inventory } from './desired/plan.ts';
import { CONTROLLER } from './desired/workloads.ts';
import { install } from './install.ts';
import { DataVolume } from './kinds.ts';
import { claimMarker, hasFinalizer, markerName } from './marker.ts';
import { deleteOperandObjects } from './operand-objects.ts';
import { isOurs } from './ownership.ts';
import { Pass } from './pass.ts';
import { unregister } from './register.ts';
import type { CdiContext } from './relations.ts';
import { CDI } from './resource.ts';

/** The component labels of the worker pods and Services that CDI starts next to users' PersistentVolumeClaims. */
const WORKERS = ['importer', 'cdi-upload-server', 'cdi-clone-source'];
/** Marks the DataVolumes that CDI makes itself. They do not block an uninstall, as their image can be fetched again. */
const CRON_LABEL = 'cdi.kubevirt.io/dataImportCron';
/**
 * How long to wait for `cdi-deployment` to go. There is a limit because a pod on a lost node never finishes
 * terminating.
 */
const CONTROLLER_GRACE_MS = 120_000;

/** Removes what the garbage collector cannot, and leaves the rest to it. */
export async function uninstall(cdi: Unvalidated<typeof CDI>, ctx: CdiContext): Promise<Result> {
  const pass = new Pass(cdi.metadata, ctx);
  // This comes first because a resource that no longer owns the marker is let go at once below, and may still own the
  // CRDs.
  await disownCrds(pass);
  const cascade = await ctx.cascade();
  if (cascade === 'orphan') return done();
  const marker = await ctx.get(ConfigMap, markerName(ctx));
  const isExtra = marker ? !ctx.owns(marker) : ctx.status.phase === 'Error';
  if (isExtra) return done();

  const removesWorkloads = isRecord(cdi.spec) && cdi.spec.uninstallStrategy === 'RemoveWorkloads';
  const begun = ctx.status.phase === 'Deleting' || ctx.status.phase === 'Deleted';
  // A marker that is still ours would also prove that nothing was orphaned.
  if (cascade === 'unknown' && !marker && !begun) {
    const message = 'Nothing shows whether this delete was meant to orphan the install, so its workloads and CRDs stay';
    ctx.event({ type: 'Warning', reason: 'ChildrenKept', message });
    return done();
  }
  const volumes = removesWorkloads || begun ? [] : await usersVolumes(ctx);
  if (volumes.length > 0) return refuse(pass, cdi, volumes);

  await enter(ctx, 'Deleting');
  if (!(await stopController(pass))) return waiting({ reason: 'Deleting', requeueAfter: '10s' });
  // The webhooks refuse every write once their server is down, and its certificates are about to go.
  await unregister(pass);
  await deleteWorkers(pass);
  await deleteOperandObjects(pass);
  await deleteUnowned(pass);
  if (removesWorkloads && ctx.settings.DEPLOY_CLUSTER_RESOURCES) await deleteCrds(pass);
  await enter(ctx, 'Deleted');
  return done();
}

/** Lists the users' DataVolumes. CDI's webhook checks for them too, but allows the delete whenever it is down. */
async function usersVolumes(ctx: CdiContext): Promise<string[]> {
  const volumes = await ctx.list(DataVolume, { namespace: '*', labels: { [CRON_LABEL]: false } });
  return volumes.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}

/** Blocks the uninstall. The DataVolumes still need CDI, so it is kept running for as long as they exist. */
async function refuse(pass: Pass, { metadata }: Unvalidated<typeof CDI>, volumes: string[]): Promise<Result> {
  const { ctx } = pass;
  const reason = 'UninstallBlocked';
  const message = `DataVolumes exist: ${listed(volumes)}. Delete them, or set uninstallStrategy to RemoveWorkloads`;
  try {
    // Nothing is repaired during a foreground delete, since the garbage collector would delete it again.
    const cdi = hasFinalizer(metadata, 'foregroundDeletion') ? undefined : await ctx.get(CDI, metadata);
    if (cdi && !(await claimMarker(pass, cdi))) await install(pass, cdi);
  } catch (cause) {
    throw new ReconcileError({ reason, message: `${message}. Meanwhile: ${messageOf(cause)}`, cause });
  }
  return waiting({ reason, message, requeueAfter: pass.requeueAfter });
}

/**
 * Deletes `cdi-deployment`, and returns true once it is gone or the wait has run out. While it runs, it replaces any
 * worker pod that is deleted.
 */
async function stopController(pass: Pass): Promise<boolean> {
  const { ctx } = pass;
  const controller = await ctx.get(Deployment, { name: CONTROLLER, namespace: ctx.settings.CDI_NAMESPACE });
  if (!controller || !isOurs(controller, ctx)) return true;
  await pass.remove(Deployment, controller.metadata, { propagation: 'Foreground' });
  const { deletionTimestamp } = controller.metadata;
  return deletionTimestamp !== undefined && Date.now() - Date.parse(deletionTimestamp) > CONTROLLER_GRACE_MS;
}

async function deleteWorkers(pass: Pass): Promise<void> {
  for (const kind of [Pod, Service]) {
    for (const worker of WORKERS) {
      const found = await pass.ctx.list(kind, { namespace: '*', labels: { [COMPONENT_LABEL]: worker } });
      for (const object of found) await pass.delete(kind, object, { foreign: true });
    }
  }
}

/** Deletes what has no owner reference: the keys and bundles, and anything that was never taken back. */
async function deleteUnowned(pass: Pass): Promise<void> {
  for (const { kind, name } of inventory(pass.ctx.settings)) {
    const live = await pass.find(kind, name);
    if (live && !controllerOf(live.metadata)) await pass.remove(kind, name);
  }
}

async function enter(ctx: CdiContext, phase: 'Deleting' | 'Deleted'): Promise<void> {
  ctx.status.phase = phase;
  await ctx.saveStatus();
}
