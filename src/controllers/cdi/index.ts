import { defineController, waiting } from 'evenkeel';
import { disownCrds } from './crds/install.ts';
import { install } from './install.ts';
import { claimMarker, FINALIZER, hasFinalizer, isActive } from './marker.ts';
import { Pass } from './pass.ts';
import { relations } from './relations.ts';
import { report } from './report.ts';
import { CDI } from './resource.ts';
import { releaseCrdSource } from './settings.ts';
import { uninstall } from './uninstall.ts';
import { findInstalledVersion } from './version.ts';

export { CDI };

export default defineController({
  ...relations,
  installSettings: releaseCrdSource,
  replaces: ['cdi-operator'],
  every: '60s',

  async reconcile(cdi, ctx) {
    const pass = new Pass(cdi.metadata, ctx);
    const obstacle = await claimMarker(pass, cdi);
    if (obstacle) {
      // Otherwise a foreground delete of this resource would delete the CRDs before the finalizer could act.
      await disownCrds(pass);
      return obstacle;
    }
    if (isActive(cdi.status)) return install(pass, cdi);

    ctx.status.observedVersion ??= await findInstalledVersion(pass);
    // Setting the phase makes `finalizeIf` true. The install starts in the next run, once the finalizer is in place.
    const version = ctx.settings.OPERATOR_VERSION;
    Object.assign(ctx.status, { phase: 'Deploying', operatorVersion: version, targetVersion: version });
    return waiting({ reason: 'DeployStarted', message: `Installing CDI ${version}`, requeueAfter: 0 });
  },

  finalizer: FINALIZER,
  finalizeIf: ({ metadata, status }) => isActive(status) || hasFinalizer(metadata),
  finalize: uninstall,
  tracksCascade: true,

  conditions: { heartbeat: true },
  report,
});
