import { Deployment, done, ReconcileError, type Result, waiting } from 'evenkeel';
import { listed } from './blocked.ts';
import { ensureCertificates } from './certificates.ts';
import { takeConfigAuthority } from './config-authority.ts';
import { disownCrds, ensureCrds } from './crds/install.ts';
import { type Plan, planOf } from './desired/plan.ts';
import { CONTROLLER } from './desired/workloads.ts';
import { admitPods, integrate, refreshRoutes } from './integrate.ts';
import type { Pass } from './pass.ts';
import { refreshCaBundles, register } from './register.ts';
import type { Cdi } from './resource.ts';
import { findPriorityClass, isReady, rollOut } from './rollout.ts';
import { checkVersion, removeLeftovers } from './version.ts';

/** Brings the install in line with the active resource. */
export async function install(pass: Pass, cdi: Cdi): Promise<Result> {
  const { ctx } = pass;
  let plan: Plan;
  try {
    await disownCrds(pass);
    checkVersion(ctx);
    plan = planOf({ cdi, settings: ctx.settings, priorityClassName: await findPriorityClass(cdi, ctx) });
    if (!(await ensureCrds(pass))) return progress(pass, ['the CRDs']);
  } catch (obstacle) {
    return holdStill(pass, obstacle);
  }

  const unready = await applyPlan(pass, cdi, plan);
  if (unready.length > 0) return progress(pass, unready);

  if (ctx.status.phase === 'Upgrading') await removeLeftovers(pass, cdi);
  const version = ctx.settings.OPERATOR_VERSION;
  Object.assign(ctx.status, { phase: 'Deployed', observedVersion: version });
  return done({ reason: 'DeployCompleted', message: `CDI ${version} is running`, requeueAfter: pass.requeueAfter });
}

/** Takes every step that it can, and only then throws what failed. Gives the names of the unready Deployments. */
async function applyPlan(pass: Pass, cdi: Cdi, plan: Plan): Promise<string[]> {
  await pass.steps.attempt(() => takeConfigAuthority(cdi, pass.ctx));
  await pass.applyAll(plan.access);
  await pass.steps.attempt(() => admitPods(pass));
  const bundles = await ensureCertificates(pass, plan.rotations);
  await pass.applyAll(plan.services);
  const deployments = await Promise.all(
    plan.deployments.map((desired) => pass.steps.attempt(() => rollOut(pass, desired))),
  );
  if (bundles.api) await register(pass, plan.registrations, bundles.api);
  const controller = deployments.find((deployment) => deployment?.metadata.name === CONTROLLER);
  if (controller) await integrate(pass, controller, bundles.uploadProxy);
  pass.steps.throwFailures();
  return plan.deployments.flatMap(({ manifest }, index) => (isReady(deployments[index]) ? [] : manifest.metadata.name));
}

function progress({ ctx, requeueAfter }: Pass, awaited: readonly string[]): Result {
  const { phase } = ctx.status;
  const reason =
    phase === 'Deploying' ? 'DeployStarted' : phase === 'Upgrading' ? 'UpgradeStarted' : 'DeploymentNotReady';
  return waiting({ reason, message: `Waiting for ${listed(awaited)}`, requeueAfter });
}

/** Changes nothing that runs, but keeps it trusted: left alone, its certificates would expire within a day. */
async function holdStill(pass: Pass, obstacle: unknown): Promise<Result> {
  if (await isRunning(pass)) {
    const { api, uploadProxy } = await ensureCertificates(pass);
    if (api) await pass.steps.attempt(() => refreshCaBundles(pass, api));
    if (uploadProxy) await pass.steps.attempt(() => refreshRoutes(pass, uploadProxy));
    pass.steps.throwFailures();
  }
  if (!(obstacle instanceof ReconcileError && obstacle.permanent)) throw obstacle;
  // A permanent failure would get no timer, and so no further rotation.
  return waiting({ reason: obstacle.reason, message: obstacle.message, requeueAfter: pass.requeueAfter });
}

async function isRunning(pass: Pass): Promise<boolean> {
  return (await pass.installed(Deployment)).length > 0;
}
