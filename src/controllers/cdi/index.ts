import { defineController, waiting } from 'evenkeel';
import { install } from './install.ts';
import { claimMarker, FINALIZER, hasFinalizer, isActive } from './marker.ts';
import { Pass } from './pass.ts';
import { owns, peeks, permissions, reads } from './relations.ts';
import { report } from './report.ts';
import { CDI } from './resource.ts';
import { releaseCrdSource, settings } from './settings.ts';
import { uninstall } from './uninstall.ts';

export { CDI };

export default defineController({
  resource: CDI,
  owns,
  reads,
  peeks,
  permissions,
  settings,
  installSettings: releaseCrdSource,
  replaces: ['cdi-operator'],
  every: '60s',

  async reconcile(cdi, ctx) {
    const obstacle = await claimMarker(cdi, ctx);
    if (obstacle) return obstacle;
    if (isActive(cdi.status)) return install(new Pass(cdi.metadata, ctx), cdi);

    // The phase brings the finalizer, and nothing is installed without that.
    const version = ctx.settings.OPERATOR_VERSION;
    Object.assign(ctx.status, { phase: 'Deploying', operatorVersion: version, targetVersion: version });
    return waiting({ reason: 'DeployStarted', message: `Installing CDI ${version}`, requeueAfter: 0 });
  },

  finalizer: FINALIZER,
  finalizeIf: ({ metadata, status }) => isActive(status) || hasFinalizer(metadata),
  finalize: uninstall,

  conditions: { heartbeat: true },
  report,
});
