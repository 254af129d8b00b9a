// Integrations with OpenShift, volume populators and Prometheus. Every run checks for each API, as it may be installed
// later.
import {
  monitoring,
  SCC_NAME,
  securityContextConstraints,
  uploadRoute,
  volumePopulators,
} from './desired/integrations.ts';
import { CONTROLLER, UPLOAD_PROXY } from './desired/workloads.ts';
import { Route, SecurityContextConstraints, ServiceMonitor, VolumePopulator } from './kinds.ts';
import { isAbandoned } from './ownership.ts';
import type { Pass } from './pass.ts';
import { isReady, type LiveDeployment } from './rollout.ts';

const INJECT_ANNOTATION = 'operator.cdi.kubevirt.io/injectUploadProxyCert';

/** On OpenShift, pods are admitted only under constraints that name their account. */
export async function admitPods(pass: Pass): Promise<void> {
  const { ctx } = pass;
  if (!(await ctx.serves(SecurityContextConstraints))) return;
  const live = await pass.find(SecurityContextConstraints, { name: SCC_NAME });
  await pass.apply(securityContextConstraints(ctx.settings.CDI_NAMESPACE, live?.users ?? []));
}

/**
 * Applies the objects that `cdi-deployment` owns. Metrics do not wait for it to be ready, since they should show when
 * it is not.
 */
export async function integrate(
  pass: Pass,
  controller: LiveDeployment,
  proxyBundle: string | undefined,
): Promise<void> {
  const { ctx } = pass;
  await pass.steps.attempt(async () => {
    if (await ctx.serves(ServiceMonitor)) await pass.applyAll(monitoring(ctx.settings), { under: controller });
  });
  await pass.steps.attempt(async () => {
    if (isReady(controller) && (await ctx.serves(VolumePopulator))) await pass.applyAll(volumePopulators());
  });
  await pass.steps.attempt(async () => {
    if (!proxyBundle || !(await ctx.serves(Route))) return;
    if (isReady(controller)) {
      await pass.applyAll([uploadRoute(ctx.settings.CDI_NAMESPACE, proxyBundle)], { under: controller });
    }
    await refreshRoutes(pass, proxyBundle);
  });
}

/** Keeps the CA current in the upload Route, and in users' Routes that ask for it. */
export async function refreshRoutes({ ctx }: Pass, bundle: string): Promise<void> {
  for (const route of await ctx.list(Route, { namespace: ctx.settings.CDI_NAMESPACE })) {
    const { metadata, spec } = route;
    const isInstalled = metadata.ownerReferences?.some(({ name }) => name === CONTROLLER) || isAbandoned(route, ctx);
    const asks =
      (metadata.name === UPLOAD_PROXY && isInstalled) || metadata.annotations?.[INJECT_ANNOTATION] === 'true';
    if (!asks || !spec.tls || spec.tls.destinationCACertificate === bundle) continue;
    await ctx.update(Route, metadata, ({ spec: { tls } }) => {
      if (tls) tls.destinationCACertificate = bundle;
    });
  }
}
