// Which objects belong to an install, apart from those that the engine knows to be this resource's.
import { controllerOf, type KubeObject, type Metadata } from 'evenkeel';
import { CREATE_VERSION_LABEL, MANAGED_BY_LABEL, managerLabels } from './desired/object.ts';
import type { CdiContext } from './relations.ts';
import { CDI } from './resource.ts';

/**
 * Whether an earlier install made this object and it has lost its owner, by an orphaning delete or a restore. The
 * labels are those that upstream's operator sets too. A user's copy has them as well, so ask this only about an object
 * whose name is an install's.
 */
export function isAbandoned(object: KubeObject, ctx: CdiContext): boolean {
  const { labels = {} } = object.metadata;
  const isLabelled = CREATE_VERSION_LABEL in labels || labels[MANAGED_BY_LABEL] === managerLabels[MANAGED_BY_LABEL];
  return isLabelled && !controllerOf(object.metadata) && !ctx.owns(object);
}

/** Whether the object is this resource's, or is there to be taken back. */
export function isOurs(object: KubeObject, ctx: CdiContext): boolean {
  return ctx.owns(object) || isAbandoned(object, ctx);
}

export function hasCdiOwner({ ownerReferences = [] }: Metadata): boolean {
  return ownerReferences.some(({ kind }) => kind === CDI.kind);
}

/** Takes the CDI resource off the object's owners, in place, so that the garbage collector leaves the object alone. */
export function removeCdiOwner({ metadata }: KubeObject): void {
  metadata.ownerReferences = metadata.ownerReferences?.filter(({ kind }) => kind !== CDI.kind);
}
