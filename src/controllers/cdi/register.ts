import { MutatingWebhookConfiguration } from 'evenkeel';
import type { Desired } from './desired/object.ts';
import { PVC_WEBHOOK, registrations, setCaBundle } from './desired/registrations.ts';
import { CDIConfig } from './kinds.ts';
import type { Pass } from './pass.ts';

/** Applies the APIService and the webhook configurations. */
export async function register(pass: Pass, desired: readonly Desired[], bundle: string): Promise<void> {
  const rendersClaims = await pass.steps.attempt(() => followPvcRendering(pass));
  const wanted = desired.filter(({ manifest }) => rendersClaims || manifest.metadata.name !== PVC_WEBHOOK);
  await pass.applyAll(
    wanted.map(({ kind, manifest }) => {
      const trusting = structuredClone(manifest);
      setCaBundle(trusting, bundle);
      return { kind, manifest: trusting };
    }),
  );
}

/**
 * Returns whether the webhook on PersistentVolumeClaims is wanted, and deletes it if not. It is not created before the
 * CDIConfig, which CDI creates once it runs.
 */
async function followPvcRendering(pass: Pass): Promise<boolean> {
  const config = await pass.ctx.get(CDIConfig, 'config');
  const live = await pass.find(MutatingWebhookConfiguration, { name: PVC_WEBHOOK });
  if (config?.spec?.webhookPvcRendering !== 'Disabled') return Boolean(config ?? live);
  if (live) await pass.delete(MutatingWebhookConfiguration, live);
  return false;
}

/** Updates the CA bundle in the existing APIService and webhook configurations, and changes nothing else in them. */
export async function refreshCaBundles({ ctx }: Pass, bundle: string): Promise<void> {
  for (const { kind, manifest } of registrations(ctx.settings.CDI_NAMESPACE)) {
    await ctx.update(kind, manifest.metadata, (live) => {
      if (ctx.owns(live)) setCaBundle(live, bundle);
    });
  }
}
