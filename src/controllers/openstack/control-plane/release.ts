// The control plane's side of its OpenStackVersion.
import { controllerReference, findCondition, ReconcileError } from 'evenkeel';
import { holds } from '../conditions.ts';
import { IMAGE_VARIABLES, type ImageName } from '../settings.ts';
import { blocked, faulty, ready, type StepResult } from '../step-results.ts';
import { OpenStackVersion, type Version } from '../version/resource.ts';
import { reportAdoption } from './children.ts';
import type { PlaneContext } from './relations.ts';
import type { Plane } from './resource.ts';

/**
 * Creates the OpenStackVersion if it is missing. Its spec belongs to the user, so after that only an empty target is
 * filled in.
 */
export async function ensureVersion(
  plane: Plane,
  version: Version | undefined,
  ctx: PlaneContext,
): Promise<StepResult> {
  const { name } = plane.metadata;
  const targetVersion = ctx.settings.OPENSTACK_RELEASE_VERSION;
  const deployed = plane.status?.deployedVersion;
  // Creating the OpenStackVersion now would start an update that nobody asked for.
  if (!version && deployed && deployed !== targetVersion) {
    const risk = `Creating it updates release ${deployed} to ${targetVersion}, which may wipe the brokers' storage`;
    return faulty(`OpenStackVersion ${name} is missing. ${risk}`, 10);
  }
  if (!version) await ctx.apply(OpenStackVersion, { metadata: { name }, spec: { targetVersion } });
  else if (!ctx.owns(version) || !version.spec.targetVersion) await adoptVersion(plane, version, ctx);

  if (holds(version, 'Initialized')) return ready(`OpenStackVersion ${name} is initialized`);
  const initialized = findCondition(version, 'Initialized');
  return blocked(
    initialized?.status === 'False'
      ? `OpenStackVersion: ${initialized.message}`
      : `Waiting for OpenStackVersion ${name} to be initialized`,
  );
}

async function adoptVersion(plane: Plane, version: Version, ctx: PlaneContext): Promise<void> {
  await ctx.update(OpenStackVersion, plane.metadata.name, ({ metadata, spec }) => {
    const others = (metadata.ownerReferences ?? []).filter(({ uid }) => uid !== plane.metadata.uid);
    if (others.some(({ controller }) => controller)) {
      throw new ReconcileError({ reason: 'NotOwned', message: `OpenStackVersion ${metadata.name} has another owner` });
    }
    metadata.ownerReferences = [...others, controllerReference(plane)];
    spec.targetVersion ||= plane.status?.deployedVersion || ctx.settings.OPENSTACK_RELEASE_VERSION;
  });
  if (!ctx.owns(version)) reportAdoption(ctx, OpenStackVersion, version.metadata.name);
}

export function imageOf(version: Version | undefined, name: ImageName): string {
  const image = version?.status?.containerImages?.[name];
  if (image) return image;
  throw new ReconcileError({
    reason: 'ImageMissing',
    message: `The release has no ${name}. Set ${IMAGE_VARIABLES[name]}, or spec.customContainerImages.${name} of the OpenStackVersion`,
    permanent: true,
  });
}

/** Records the image that was seen running, which is what a minor update waits for. `undefined` clears it. */
export function recordImage({ status }: PlaneContext, name: ImageName, image: string | undefined): void {
  if (status.containerImages?.[name] !== image) status.containerImages = { ...status.containerImages, [name]: image };
}

export function recordDeployed(version: Version | undefined, { status }: PlaneContext): StepResult {
  status.deployedVersion = version?.spec.targetVersion;
  return ready('The release is applied');
}
