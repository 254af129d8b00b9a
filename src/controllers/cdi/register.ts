import { Deployment, MutatingWebhookConfiguration } from 'evenkeel';
import type { Desired } from './desired/object.ts';
import { PVC_WEBHOOK, registrations, setCaBundle, UPLOAD_API } from './desired/registrations.ts';
import { API_SERVER } from './desired/workloads.ts';
import { APIService, CDIConfig } from './kinds.ts';
import { isOurs } from './ownership.ts';
import type { Pass } from './pass.ts';
import { isDown, isReady, type LiveDeployment } from './rollout.ts';

/** Applies the APIService and the webhook configurations. */
export async function register(pass: Pass, desired: readonly Desired[], bundle: string): Promise<void> {
  const rendersClaims = await pass.steps.attempt(() => followPvcRendering(pass));
  const servesUploads = await pass.steps.attempt(async () => !isDown(await findApiServer(pass)));
  const wanted = desired.filter(({ kind, manifest }) =>
    kind === APIService ? servesUploads : rendersClaims || manifest.metadata.name !== PVC_WEBHOOK,
  );
  await pass.applyAll(wanted.map((registration) => trusting(registration, bundle)));
}

/**
 * Deletes the APIService while `cdi-apiserver` is down, because Kubernetes finishes deleting no namespace while any
 * API is unreachable. That API stores nothing. The webhooks stay, so that nothing is admitted unchecked.
 */
export async function withdrawDeadApi(pass: Pass): Promise<void> {
  if (isDown(await findApiServer(pass))) await pass.remove(APIService, { name: UPLOAD_API });
}

/** Deletes the APIService and the webhook configurations, for when their server is going. */
export async function unregister(pass: Pass): Promise<void> {
  for (const { kind, manifest } of registrations(pass.ctx.settings.CDI_NAMESPACE)) {
    await pass.remove(kind, manifest.metadata);
  }
}

/**
 * Updates the CA bundle in the existing APIService and webhook configurations, and changes nothing else in them. An
 * APIService that was withdrawn is put back once its server is ready.
 */
export async function refreshRegistrations(pass: Pass, bundle: string): Promise<void> {
  const { ctx } = pass;
  for (const registration of registrations(ctx.settings.CDI_NAMESPACE)) {
    const { kind, manifest } = registration;
    const result = await ctx.update(kind, manifest.metadata, (live) => {
      if (isOurs(live, ctx)) setCaBundle(live, bundle);
    });
    if (result === 'absent' && kind === APIService && isReady(await findApiServer(pass))) {
      await pass.apply(trusting(registration, bundle));
    }
  }
}

/**
 * Returns whether the webhook on PersistentVolumeClaims is wanted, and deletes it if not. It is not created before the
 * CDIConfig, which CDI creates once it runs.
 */
async function followPvcRendering(pass: Pass): Promise<boolean> {
  const config = await pass.ctx.get(CDIConfig, 'config');
  const live = await pass.find(MutatingWebhookConfiguration, { name: PVC_WEBHOOK });
  if (config?.spec?.webhookPvcRendering !== 'Disabled') return Boolean(config ?? live);
  await pass.remove(MutatingWebhookConfiguration, { name: PVC_WEBHOOK });
  return false;
}

function findApiServer(pass: Pass): Promise<LiveDeployment | undefined> {
  return pass.find(Deployment, { name: API_SERVER, namespace: pass.ctx.settings.CDI_NAMESPACE });
}

function trusting({ kind, manifest: given }: Desired, bundle: string): Desired {
  const manifest = structuredClone(given);
  setCaBundle(manifest, bundle);
  return { kind, manifest };
}
