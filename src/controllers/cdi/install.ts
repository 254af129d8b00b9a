import { Deployment, done, ReconcileError, type Result, waiting } from 'evenkeel';
import { listed } from './blocked.ts';
import { ensureCertificates } from './certificates.ts';
import { takeConfigAuthority } from './config-authority.ts';
import { disownCrds, ensureCrds } from './crds/install.ts';
import { type Plan, planOf } from './desired/plan.ts';
import { CONTROLLER } from './desired/workloads.ts';
import { admitPods, integrate, refreshRoutes } from './integrate.ts';
import { disownOperandState } from './operand-objects.ts';
import type { Pass } from './pass.ts';
import { refreshRegistrations, register, withdrawDeadApi } from './register.ts';
import type { Cdi } from './resource.ts';
import { findPriorityClass, isDown, isReady, rollOut } from './rollout.ts';
import { checkVersion, removeLeftovers } from './version.ts';

/** Brings the install in line with the active resource. */
export async function install(pass: Pass, cdi: Cdi): Promise<Result> {
  const { ctx } = pass;
  // These two protect the rest of the cluster, so they are done even when the install cannot go on.
  await pass.steps.attempt(() => withdrawDeadApi(pass));
  await pass.steps.attempt(() => disownOperandState(ctx));
  let plan: Plan;
  try {
    await disownCrds(pass);
    checkVersion(ctx);
    plan = planOf({ cdi, settings: ctx.settings, priorityClassName: await findPriorityClass(cdi, ctx) });
    if (!(await ensureCrds(pass))) return waitingFor(pass, ['the CRDs']);
  } catch (error) {
    return renewCertificatesOnly(pass, error);
  }

  const unready = await applyPlan(pass, cdi, plan);
  if (unready.length > 0) return (await reportOutage(pass)) ?? waitingFor(pass, unready);

  if (ctx.status.phase === 'Upgrading') await removeLeftovers(pass);
  const version = ctx.settings.OPERATOR_VERSION;
  Object.assign(ctx.status, { phase: 'Deployed', observedVersion: version });
  return done({ reason: 'DeployCompleted', message: `CDI ${version} is running`, requeueAfter: pass.requeueAfter });
}

/**
 * Runs every step that it can, and only then throws the failures. Returns the names of the Deployments that are not
 * ready.
 */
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

/** A first install is left to say what it waits for, as it was never available. */
async function reportOutage(pass: Pass): Promise<Result | undefined> {
  const down = (await pass.installed(Deployment)).filter(
    (deployment) => pass.ctx.owns(deployment) && isDown(deployment),
  );
  if (down.length === 0 || pass.ctx.status.phase === 'Deploying') return undefined;
  const message = `No pod is ready in ${listed(down.map(({ metadata }) => metadata.name))}`;
  return waiting({ reason: 'DeploymentDown', message, requeueAfter: pass.requeueAfter });
}

function waitingFor({ ctx, requeueAfter }: Pass, awaited: readonly string[]): Result {
  const { phase } = ctx.status;
  const reason =
    phase === 'Deploying' ? 'DeployStarted' : phase === 'Upgrading' ? 'UpgradeStarted' : 'DeploymentNotReady';
  return waiting({ reason, message: `Waiting for ${listed(awaited)}`, requeueAfter });
}

/**
 * For when the install cannot go on. It leaves the workloads alone, but renews their certificates, which would
 * otherwise expire within a day.
 */
async function renewCertificatesOnly(pass: Pass, error: unknown): Promise<Result> {
  if (await pass.isRunning()) {
    const { api, uploadProxy } = await ensureCertificates(pass);
    if (api) await pass.steps.attempt(() => refreshRegistrations(pass, api));
    if (uploadProxy) await pass.steps.attempt(() => refreshRoutes(pass, uploadProxy));
    pass.steps.throwFailures();
  }
  if (!(error instanceof ReconcileError && error.permanent)) throw error;
  // Wait instead of failing: a permanent failure is not requeued, so the certificates would not be renewed again.
  return waiting({ reason: error.reason, message: error.message, requeueAfter: pass.requeueAfter });
}
