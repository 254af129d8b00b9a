import { createSteps, defineController, done, ReconcileError } from 'evenkeel';
import { validate, validateDelete } from './admission.ts';
import { applyBaseline, ensureNamespaces } from './baseline.ts';
import { CA_BUNDLE_FIELD, caBundleProblem } from './ca-bundle.ts';
import { install } from './components/install.ts';
import { planComponents } from './components/plan.ts';
import { recordUnwatched, removeUnwanted } from './components/remove.ts';
import { Installer } from './installer.ts';
import { intentOf } from './intent.ts';
import { openTree } from './sources/tree.ts';
import { installMonitoring } from './monitoring/install.ts';
import { permissions } from './permissions.ts';
import { createAdminGroup, detectPlatform } from './platform.ts';
import { relations } from './relations.ts';
import { activeInstance } from './singleton.ts';
import { ignoredInFavourOf, report, reportStart, waitingFor } from './status.ts';

export const dsciController = defineController({
  ...relations,
  permissions,
  every: '10m',
  conditions: { heartbeat: true },
  report,
  validate,
  validateDelete,

  async reconcile(dsci, ctx) {
    // A permanent failure would stop the periodic runs, and only they notice that the manifests have been repaired.
    const { step } = createSteps({ permanent: false });
    const { name: active } = await step('Finding the active resource', () => activeInstance(ctx));
    if (active && active !== dsci.metadata.name) return ignoredInFavourOf(active);
    await reportStart(dsci, ctx);
    const intent = intentOf(dsci.spec);

    const terminating = await step('Creating the namespaces', () => ensureNamespaces(intent, ctx));
    if (terminating.length > 0) return waitingFor(terminating);
    const installer = new Installer(ctx);
    await step('Applying the baseline', () => applyBaseline(intent, installer, ctx));

    const tree = await step('Fetching the manifests', () => openTree(intent.manifestsUri, ctx));
    const platform = await step('Detecting the platform', () => detectPlatform(ctx));
    if (platform === 'SelfManagedRHOAI') await step('Creating the admin Group', () => createAdminGroup(ctx));

    // Everything is rendered before anything is written, so broken manifests leave the installation as it is.
    const plan = await step('Rendering the manifests', () => planComponents(platform, intent, tree, ctx));
    await recordUnwatched(plan, ctx);
    await step('Applying the admin access', () => install(plan.osd, installer, ctx));
    const missing = await step('Applying the monitoring stack', () => installMonitoring(plan, intent, installer, ctx));
    if (missing.length > 0) {
      installer.report();
      return waitingFor(missing);
    }
    await step('Applying the telemetry settings', () => install(plan['segment-io'], installer, ctx));
    installer.report();
    await step('Removing what is not wanted', () => removeUnwanted(plan, ctx));

    // The bundle has a controller of its own, which hands out no bad one and has no status in which to say so.
    const problem = caBundleProblem(dsci.spec);
    if (problem) throw new ReconcileError({ reason: 'Invalid', message: `${CA_BUNDLE_FIELD}: ${problem}` });
    return done();
  },
});
