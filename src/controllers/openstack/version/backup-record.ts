// A backup drops status, which is where the deployed release and its images are. So they are kept in annotations too.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Plane } from '../control-plane/resource.ts';
import type { VersionContext } from './relations.ts';
import { imagesSchema, OpenStackVersion, serviceDefaults, type Version, type VersionStatus } from './resource.ts';

/** On a control plane: its `status.deployedVersion`. */
export const DEPLOYED_ANNOTATION = 'openstack.evenkeel.dev/deployed-version';
/** On an OpenStackVersion: what its status says of the deployed release and of the target, as JSON. */
const RELEASES_ANNOTATION = 'openstack.evenkeel.dev/releases';

const recordSchema = z.object({
  deployedVersion: z.string().optional(),
  containerImageVersionDefaults: z.record(z.string(), imagesSchema),
  availableServiceDefaults: z.record(z.string(), serviceDefaults),
});

export function deployedReleaseOf(plane: Plane | undefined): string | undefined {
  return plane?.status?.deployedVersion || plane?.metadata.annotations?.[DEPLOYED_ANNOTATION];
}

/** The stored status or, after a restore, the part of it that the annotation has kept. */
export function rememberedStatusOf(version: Version): VersionStatus {
  const { status } = version;
  return status?.containerImageVersionDefaults ? status : { ...recordOn(version), ...status };
}

export async function recordReleases(version: Version, ctx: VersionContext): Promise<void> {
  const { deployedVersion, containerImageVersionDefaults, availableServiceDefaults } = ctx.status;
  const inUse = (entries: object = {}): object =>
    Object.fromEntries(
      Object.entries(entries).filter(([release]) => [deployedVersion, version.spec.targetVersion].includes(release)),
    );
  const text = JSON.stringify({
    deployedVersion,
    containerImageVersionDefaults: inUse(containerImageVersionDefaults),
    availableServiceDefaults: inUse(availableServiceDefaults),
  });
  if (isDeepStrictEqual(JSON.parse(text), recordOn(version))) return;
  await ctx.update(OpenStackVersion, version.metadata.name, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, [RELEASES_ANNOTATION]: text };
  });
}

function recordOn({ metadata }: Version): VersionStatus | undefined {
  try {
    return recordSchema.parse(JSON.parse(metadata.annotations?.[RELEASES_ANNOTATION] ?? ''));
  } catch {
    // A damaged record counts as none. A release that only it knew is then reported as unknown, and nothing changes.
    return undefined;
  }
}
