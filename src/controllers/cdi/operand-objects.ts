// The objects that CDI's own pods create. They make the resource the owner, so a foreground delete would collect them
// even while it is blocked. While the marker is away they set no owner at all, and nothing would ever collect those.
import { CronJob, isRecord, type KubeObject, type ObjectName, Secret } from 'evenkeel';
import { MANAGED_BY_LABEL } from './desired/object.ts';
import { API_SERVER, SIGNING_KEY } from './desired/workloads.ts';
import { CDIConfig, StorageProfile } from './kinds.ts';
import { hasCdiOwner, removeCdiOwner } from './ownership.ts';
import type { Pass } from './pass.ts';
import type { CdiContext } from './relations.ts';

/** Takes the resource off the owners of what CDI could not make again as it was. */
export async function disownOperandState(ctx: CdiContext): Promise<void> {
  // It signs the tokens of uploads and clones that are under way.
  const key = await ctx.get(Secret, signingKey(ctx));
  if (key && hasCdiOwner(key.metadata)) await ctx.update(Secret, key.metadata, removeCdiOwner);
  for (const { metadata } of await ctx.list(CDIConfig)) {
    if (hasCdiOwner(metadata)) await ctx.update(CDIConfig, metadata, removeCdiOwner);
  }
  for (const { metadata } of (await ctx.list(StorageProfile)).filter(isEdited)) {
    if (hasCdiOwner(metadata)) await ctx.update(StorageProfile, metadata, removeCdiOwner);
  }
}

/** Deletes those that have no owner. A StorageProfile that somebody has edited stays. */
export async function deleteOperandObjects(pass: Pass): Promise<void> {
  const { ctx } = pass;
  const options = { namespace: ctx.settings.CDI_NAMESPACE, labels: { [MANAGED_BY_LABEL]: 'cdi-controller' } };
  for (const kind of [CDIConfig, StorageProfile, CronJob]) {
    for (const object of await ctx.list(kind, options)) {
      const stays = object.metadata.ownerReferences?.length || (kind === StorageProfile && isEdited(object));
      if (!stays) await pass.delete(kind, object, { foreign: true, ifUnchanged: true });
    }
  }
  const key = await ctx.get(Secret, signingKey(ctx));
  if (key?.metadata.labels?.[MANAGED_BY_LABEL] === API_SERVER) await pass.delete(Secret, key, { foreign: true });
}

function signingKey({ settings }: CdiContext): ObjectName {
  return { name: SIGNING_KEY, namespace: settings.CDI_NAMESPACE };
}

/** CDI creates each StorageProfile with an empty spec. */
function isEdited({ spec }: KubeObject<{ spec?: unknown }>): boolean {
  return isRecord(spec) && Object.keys(spec).length > 0;
}
