import { defineController, done, type Result, waiting } from 'evenkeel';
import { conditionClock } from '../conditions.ts';
import { OpenStackControlPlane } from '../control-plane/resource.ts';
import { reportFailure, runSteps } from '../steps.ts';
import { blocked, isReady, ready, type StepResult } from '../step-results.ts';
import { mutate, validate } from './admission.ts';
import { deployedReleaseOf, recordReleases, rememberedStatusOf } from './backup-record.ts';
import { relations, type VersionContext } from './relations.ts';
import { catalogueOf, targetOf } from './releases.ts';
import { OpenStackVersion, SKIP_IMAGE_CHECK, type Version, VERSION_FINALIZER } from './resource.ts';
import { BROKER_STAGE, brokerStage, FINAL_STAGE, finalStage, isBehind, isReadyOn } from './stages.ts';

export const versionController = defineController({
  ...relations,
  conditions: conditionClock,
  report: reportFailure,
  mutate,
  validate,
  reconcile,

  finalizer: VERSION_FINALIZER,
  async finalize({ metadata }, ctx) {
    const plane = await ctx.get(OpenStackControlPlane, metadata.name);
    if (!plane || plane.metadata.deletionTimestamp) return done();
    // Its control plane still takes images from it, so its status must stay true.
    const version = await ctx.get(OpenStackVersion, metadata.name);
    if (version) await reconcile(version, ctx);
    return waiting({ reason: 'InUse', message: 'Its control plane still exists' });
  },
});

async function reconcile(version: Version, ctx: VersionContext): Promise<Result> {
  const { status } = ctx;
  const target = version.spec.targetVersion;
  const plane = await ctx.get(OpenStackControlPlane, version.metadata.name);

  // A control plane that was given another release is being updated, even if it never became ready on that one.
  const given = deployedReleaseOf(plane);
  status.deployedVersion ||= rememberedStatusOf(version).deployedVersion || (given === target ? undefined : given);

  const initialized = initialize(version, ctx);
  const brokers = brokerStage(plane, status.containerImages ?? {});
  const rest = finalStage(plane, status.containerImages ?? {}, target);
  // The first deployment does not wait for every image, since a broker that was adopted may have to keep its own.
  const complete = status.deployedVersion ? [brokers, rest].every(isReady) : isReadyOn(plane, target);
  if (isReady(initialized)) {
    if (complete) await markDeployed(version, ctx);
    await recordReleases(version, ctx);
  }

  const updating = isBehind({ ...version, status }, target);
  const newer = ctx.settings.OPENSTACK_RELEASE_VERSION;
  return runSteps(ctx, [
    { condition: 'Initialized', run: () => initialized },
    {
      condition: 'MinorUpdateAvailable',
      when: isBehind({ ...version, status }, newer),
      run: () => ready(`Release ${newer} is available`),
    },
    { condition: BROKER_STAGE, when: updating, run: () => brokers },
    { condition: FINAL_STAGE, when: updating, run: () => rest },
  ]);
}

function initialize(version: Version, { status, settings }: VersionContext): StepResult {
  Object.assign(status, catalogueOf(version, settings));
  const target = targetOf(version, status);
  Object.assign(status, target);
  return target
    ? ready('The images of the target release are known')
    : blocked(`No images are known for release "${version.spec.targetVersion}"`);
}

async function markDeployed({ metadata, spec }: Version, ctx: VersionContext): Promise<void> {
  if (ctx.status.deployedVersion === spec.targetVersion) return;
  if (metadata.annotations?.[SKIP_IMAGE_CHECK] !== undefined) {
    // The annotation skips the check for one update only. If the spec has changed since this run read it, it is meant
    // for the next update and stays.
    await ctx.update(OpenStackVersion, metadata.name, (latest) => {
      if (latest.metadata.generation === metadata.generation) delete latest.metadata.annotations?.[SKIP_IMAGE_CHECK];
    });
  }
  ctx.status.deployedVersion = spec.targetVersion;
}
