import { crdNameOf, type KubeObject, PersistentVolumeClaim } from 'evenkeel';
import { CDI_GROUP, DataVolume, ObjectTransfer } from '../kinds.ts';
import type { CdiContext } from '../relations.ts';

const isCdis = (finalizer: string): boolean => finalizer.startsWith(`${CDI_GROUP}/`);
const isHeld = ({ metadata }: KubeObject): boolean => metadata.finalizers?.some(isCdis) ?? false;
const everywhere = { namespace: '*', subscribe: false };

/**
 * Removes CDI's finalizers from the objects that go with this CRD. Call it only while `cdi-deployment` is not running:
 * nothing else would then remove them, and the CRD would never finish deleting.
 */
export async function releaseObjectsOf(crdName: string, ctx: CdiContext): Promise<void> {
  const kind = [DataVolume, ObjectTransfer].find((candidate) => crdNameOf(candidate) === crdName);
  if (!kind) return;
  for (const { metadata } of (await ctx.list(kind, everywhere)).filter(isHeld)) {
    await ctx.update(kind, metadata, release);
  }
  if (kind !== DataVolume) return;
  for (const { metadata } of (await ctx.list(PersistentVolumeClaim, everywhere)).filter(isHeld)) {
    const isDisk = metadata.ownerReferences?.some((owner) => owner.kind === DataVolume.kind);
    if (isDisk) await ctx.update(PersistentVolumeClaim, metadata, release);
  }
}

function release({ metadata }: KubeObject): void {
  metadata.finalizers = metadata.finalizers?.filter((finalizer) => !isCdis(finalizer));
}
