import { isDeepStrictEqual } from 'node:util';
import type { AdmissionContextOf, Draft } from 'evenkeel';
import { rememberedStatusOf } from './backup-record.ts';
import type { relations } from './relations.ts';
import { entryFor, imagesSetIn } from './releases.ts';
import { OpenStackVersion, SKIP_IMAGE_CHECK, type Version } from './resource.ts';

type HookContext = AdmissionContextOf<typeof relations>;

/**
 * Fills in a missing target from the stored object, so that `kubectl replace` with the original manifest starts no
 * update.
 */
export function mutate(version: Draft<typeof OpenStackVersion>, { old, settings }: HookContext): void {
  (version.spec ??= {}).targetVersion ||= old?.spec.targetVersion || settings.OPENSTACK_RELEASE_VERSION;
}

export async function validate(version: Version, ctx: HookContext): Promise<void> {
  if (!ctx.old) await checkNew(version, ctx);
  else if (version.spec.targetVersion !== ctx.old.spec.targetVersion) checkNewTarget(version, ctx.old, ctx);
}

async function checkNew(version: Version, ctx: HookContext): Promise<void> {
  const { metadata, spec } = version;
  const available = ctx.settings.OPENSTACK_RELEASE_VERSION;
  // One that comes from a backup brings the images of its own release.
  if (spec.targetVersion !== available && !knownReleases(version).includes(spec.targetVersion)) {
    ctx.forbid(`spec.targetVersion must be the available release, ${available}`);
  }
  const other = (await ctx.list(OpenStackVersion)).find((version) => version.metadata.name !== metadata.name);
  if (other) ctx.forbid(`the namespace already has OpenStackVersion ${other.metadata.name}, and may have one`);
}

function checkNewTarget(version: Version, old: Version, ctx: HookContext): void {
  const target = version.spec.targetVersion;
  const known = new Set(knownReleases(old));
  known.add(ctx.settings.OPENSTACK_RELEASE_VERSION);
  if (!known.has(target)) {
    ctx.forbid(`spec.targetVersion: release "${target}" is not known. Choose from: ${[...known].join(', ')}`);
  } else if (keepsCustomImages(version, old) && version.metadata.annotations?.[SKIP_IMAGE_CHECK] === undefined) {
    ctx.forbid(
      `spec.customContainerImages are still those of release ${old.spec.targetVersion}. ` +
        `Change them with the target, or add the annotation ${SKIP_IMAGE_CHECK}`,
    );
  }
}

function knownReleases(version: Version): string[] {
  return Object.keys(rememberedStatusOf(version).containerImageVersionDefaults ?? {});
}

/** Custom images win over a release's own, so an update that keeps them would leave those services behind. */
function keepsCustomImages({ spec }: Version, old: Version): boolean {
  const custom = Object.entries(imagesSetIn(spec.customContainerImages ?? {}));
  const tracked = old.status?.deployedVersion && entryFor(old.spec.targetVersion, old.status.trackedCustomImages);
  return Boolean(
    tracked && custom.length > 0 && custom.every(([name, image]) => isDeepStrictEqual(image, tracked[name])),
  );
}
