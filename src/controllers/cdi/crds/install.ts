import { setTimeout } from 'node:timers/promises';
import { crdNameOf, CustomResourceDefinition, findCondition, type ObjectOf } from 'evenkeel';
import { blocked, listed } from '../blocked.ts';
import { CREATE_VERSION_LABEL, want } from '../desired/object.ts';
import { operandKinds } from '../kinds.ts';
import { hasCdiOwner, removeCdiOwner } from '../ownership.ts';
import type { Pass } from '../pass.ts';
import { releaseObjectsOf } from './finalizers.ts';
import type { OperandCrd } from './parse.ts';
import { loadCrds } from './source.ts';

type LiveCrd = ObjectOf<typeof CustomResourceDefinition>;

/** How long to wait for every API server to see a new storage version, before objects are rewritten in it. */
const STORAGE_SWITCH_MS = 5000;

/** Installs the CRDs if there is a source. Returns false while some are not yet `Established`. */
export async function ensureCrds(pass: Pass): Promise<boolean> {
  const { ctx } = pass;
  const { settings, signal } = ctx;
  if (!settings.DEPLOY_CLUSTER_RESOURCES) return true;
  const source = settings.CDI_CRD_SOURCE
    ? await loadCrds(settings.CDI_CRD_SOURCE, settings.CDI_CRD_SHA256, signal)
    : [];
  await Promise.all(source.map((crd) => pass.steps.attempt(() => install(pass, crd))));

  const missing: string[] = [];
  let established = true;
  for (const name of operandKinds.map(crdNameOf)) {
    // What was absent at the start of the run may have been installed since.
    const crd =
      (await pass.find(CustomResourceDefinition, { name })) ?? (await ctx.get(CustomResourceDefinition, name));
    // An earlier uninstall may have left it held by CDI's finalizers, and CDI cannot start to remove them.
    if (crd?.metadata.deletionTimestamp && !(await pass.isRunning())) await releaseObjectsOf(name, ctx);
    if (!crd || crd.metadata.deletionTimestamp || findCondition(crd, 'NamesAccepted')?.status === 'False') {
      missing.push(name);
    }
    established &&= findCondition(crd, 'Established')?.status === 'True';
  }
  if (established && missing.length === 0) return true;

  pass.steps.throwFailures();
  if (missing.length === 0) return false;
  const remedy =
    source.length > 0 ? 'They are being deleted, or their names are taken' : 'Apply them, or set CDI_CRD_SOURCE';
  throw blocked('OperandCRDsMissing', `These CRDs are not served: ${listed(missing)}. ${remedy}`);
}

async function install(pass: Pass, { kind, manifest }: OperandCrd): Promise<void> {
  const live = await pass.find(CustomResourceDefinition, manifest.metadata);
  if (live && (!isInstalled(live) || live.metadata.deletionTimestamp)) return;

  // A version cannot be dropped while objects may be stored in it.
  const { versions } = manifest.spec;
  const retired = (live?.spec.versions ?? [])
    .filter(({ name }) => live?.status?.storedVersions?.includes(name) && !versions.some((kept) => kept.name === name))
    .map((version) => ({ ...version, storage: false }));
  const spec = { ...manifest.spec, versions: [...versions, ...retired] };
  await pass.apply(want(CustomResourceDefinition, { ...manifest, spec }), { mode: 'adopt' });
  if (retired.length > 0) await moveToStorageVersion(pass, { kind, manifest });
}

/** Rewrites every object in the storage version, so that the next run can drop the older versions from the CRD. */
async function moveToStorageVersion(pass: Pass, { kind, manifest }: OperandCrd): Promise<void> {
  const { ctx } = pass;
  await setTimeout(STORAGE_SWITCH_MS, undefined, { signal: ctx.signal });
  for (const { metadata } of await ctx.list(kind, { subscribe: false })) await ctx.rewrite(kind, metadata);
  await ctx.update(CustomResourceDefinition, manifest.metadata, ({ status }) => {
    status!.storedVersions = manifest.spec.versions.filter(({ storage }) => storage).map(({ name }) => name);
  });
  pass.runAgainIn(0);
}

/**
 * Removes the CDI resource from the CRDs' owners. Upstream's operator puts it there, and deleting it would then delete
 * every DataVolume and its disk.
 */
export async function disownCrds(pass: Pass): Promise<void> {
  // CRDs without our label are checked too, because the garbage collector looks only at owner references.
  for (const name of operandKinds.map(crdNameOf)) {
    const crd = await pass.find(CustomResourceDefinition, { name });
    if (crd && hasCdiOwner(crd.metadata)) await pass.ctx.update(CustomResourceDefinition, crd.metadata, removeCdiOwner);
  }
}

/** Deletes the CRDs that an install created. That deletes all DataVolumes, and the disks that those own. */
export async function deleteCrds(pass: Pass): Promise<void> {
  const names = operandKinds.map(crdNameOf);
  for (const crd of await pass.installed(CustomResourceDefinition)) {
    if (!names.includes(crd.metadata.name)) continue;
    await releaseObjectsOf(crd.metadata.name, pass.ctx);
    await pass.delete(CustomResourceDefinition, crd, { foreign: true });
  }
}

/** A CRD without the label was put there by somebody else, and is used as found. */
function isInstalled({ metadata }: LiveCrd): boolean {
  return metadata.labels?.[CREATE_VERSION_LABEL] !== undefined;
}
