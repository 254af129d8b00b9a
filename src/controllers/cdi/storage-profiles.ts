import { isRecord } from 'evenkeel';
import { StorageProfile } from './kinds.ts';
import type { CdiContext } from './relations.ts';
import { CDI } from './resource.ts';

/**
 * Removes the CDI resource from the owners of each StorageProfile that somebody has edited. CDI creates them with an
 * empty spec and the resource as their owner, so a foreground delete would discard the edits, even while it is blocked.
 */
export async function disownEditedProfiles(ctx: CdiContext): Promise<void> {
  const isCdi = ({ kind }: { kind: string }): boolean => kind === CDI.kind;
  for (const { metadata, spec } of await ctx.list(StorageProfile)) {
    const edited = isRecord(spec) && Object.keys(spec).length > 0;
    if (!edited || !metadata.ownerReferences?.some(isCdi)) continue;
    await ctx.update(StorageProfile, metadata, (profile) => {
      profile.metadata.ownerReferences = profile.metadata.ownerReferences?.filter((owner) => !isCdi(owner));
    });
  }
}
