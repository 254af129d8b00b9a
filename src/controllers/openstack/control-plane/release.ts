// The control plane's side of its OpenStackVersion.
import { controllerReference, findCondition, ReconcileError } from 'evenkeel';
import { holds } from '../conditions.ts';
import { RabbitMq } from '../neighbours.ts';
import { type ImageName, UNNAMED_RELEASE } from '../settings.ts';
import { blocked, faulty, ready, type StepResult } from '../step-results.ts';
import { DEPLOYED_ANNOTATION, deployedReleaseOf } from '../version/backup-record.ts';
import { entryFor } from '../version/releases.ts';
import { OpenStackVersion, type Version } from '../version/resource.ts';
import { reportAdoption } from './children.ts';
import type { PlaneContext } from './relations.ts';
import { OpenStackControlPlane, type Plane } from './resource.ts';

/**
 * Creates the OpenStackVersion if it is missing. Its spec belongs to the user, so after that the target is set only if it
 * is empty, or was a false start.
 */
export async function ensureVersion(
  plane: Plane,
  version: Version | undefined,
  ctx: PlaneContext,
): Promise<StepResult> {
  const { name } = plane.metadata;
  const targetVersion = ctx.settings.OPENSTACK_RELEASE_VERSION;
  const deployed = deployedReleaseOf(plane);
  // Creating the OpenStackVersion now would start an update that nobody asked for.
  if (!version && deployed && deployed !== targetVersion) {
    const risk = `Creating it anew updates release ${deployed} to ${targetVersion}, which may wipe the brokers' storage`;
    return faulty(`OpenStackVersion ${name} is missing. Restore it if you can. ${risk}`, 10);
  }
  // The control plane comes from a backup. A new OpenStackVersion would be in the way of the one with its custom images.
  if (!version && deployed && !plane.status?.deployedVersion) {
    return faulty(`OpenStackVersion ${name} is missing. Restore it too, or create it anew`, 10);
  }
  if (!version) await ctx.apply(OpenStackVersion, { metadata: { name }, spec: { targetVersion } });
  else if (!ctx.owns(version) || !version.spec.targetVersion) await adoptVersion(plane, version, ctx);
  if (version && (await isFalseStart(plane, version, ctx))) return retarget(version, ctx);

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
    spec.targetVersion ||= deployedReleaseOf(plane) || ctx.settings.OPENSTACK_RELEASE_VERSION;
  });
  if (!ctx.owns(version)) reportAdoption(ctx, OpenStackVersion, version.metadata.name);
}

/** Whether the target is a release from before the operator was configured, of which nothing was ever deployed. */
async function isFalseStart(plane: Plane, { spec, status }: Version, ctx: PlaneContext): Promise<boolean> {
  if (spec.targetVersion === ctx.settings.OPENSTACK_RELEASE_VERSION) return false;
  const images = entryFor(spec.targetVersion, status?.containerImageVersionDefaults);
  if (!images || deployedReleaseOf(plane) || status?.deployedVersion) return false;
  const unconfigured = spec.targetVersion === UNNAMED_RELEASE || Object.keys(images).length === 0;
  return unconfigured && !(await ctx.list(RabbitMq)).some((broker) => ctx.owns(broker));
}

async function retarget({ metadata, spec }: Version, ctx: PlaneContext): Promise<StepResult> {
  const available = ctx.settings.OPENSTACK_RELEASE_VERSION;
  await ctx.update(OpenStackVersion, metadata.name, (latest) => {
    if (latest.spec.targetVersion === spec.targetVersion) latest.spec.targetVersion = available;
  });
  const message = `Release ${spec.targetVersion} was never deployed, so the target is now ${available}`;
  ctx.event({ reason: 'Retargeted', message });
  return blocked(message);
}

export function imageOf(version: Version | undefined, name: ImageName): string {
  const image = version?.status?.containerImages?.[name];
  if (image) return image;
  // The release on offer always has its images, so this is an earlier one, which the variables no longer affect.
  const remedy = `Set the OpenStackVersion's spec.targetVersion to ${version?.status?.availableVersion}, or its spec.customContainerImages.${name}`;
  const message = `Release ${version?.spec.targetVersion} has no ${name}. ${remedy}`;
  throw new ReconcileError({ reason: 'ImageMissing', message, permanent: true });
}

/** Records the image that was seen running, which is what a minor update waits for. `undefined` clears it. */
export function recordImage({ status }: PlaneContext, name: ImageName, image: string | undefined): void {
  if (status.containerImages?.[name] !== image) status.containerImages = { ...status.containerImages, [name]: image };
}

export async function recordDeployed(
  plane: Plane,
  version: Version | undefined,
  ctx: PlaneContext,
): Promise<StepResult> {
  const release = version?.spec.targetVersion;
  if (release && plane.metadata.annotations?.[DEPLOYED_ANNOTATION] !== release) {
    await ctx.update(OpenStackControlPlane, plane.metadata.name, ({ metadata }) => {
      metadata.annotations = { ...metadata.annotations, [DEPLOYED_ANNOTATION]: release };
    });
  }
  ctx.status.deployedVersion = release;
  return ready('The release is applied');
}
