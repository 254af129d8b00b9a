import { randomBytes } from 'node:crypto';
import type { KubeClient } from '../kube/client.ts';
import { ConfigMap } from '../model/resource/builtin.ts';
import { messageOf } from '../model/resource/errors.ts';
import { MANAGED_BY } from '../model/resource/ownership.ts';
import type { WebhookOptions } from '../engine/public-types.ts';
import { configurationKinds } from '../engine/admission/configurations.ts';
import { until } from './wait.ts';

/** For a sandbox's API server, on a free port. */
export function loopbackWebhooks(options: WebhookOptions = {}): WebhookOptions {
  return options.service ? { port: 0, ...options } : { url: 'https://127.0.0.1:0', ...options };
}

/**
 * Waits until the API server acts on the webhook configurations as they are now. It learns of them in order, so this
 * adds one more of each kind, which fails a marked ConfigMap, and waits for that failure.
 */
export async function webhooksInForce(kube: KubeClient): Promise<void> {
  const inForce = Object.values(configurationKinds).map(async (kind) => {
    const name = `probe-${randomBytes(4).toString('hex')}.evenkeel.dev`;
    const marked = { metadata: { name, namespace: 'kube-system', labels: { probe: name } } };
    const probe = {
      name,
      // There is no such Service, so the call fails before it leaves the API server.
      clientConfig: { service: { namespace: 'kube-system', name: 'absent' } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
      objectSelector: { matchLabels: marked.metadata.labels },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    const configuration = { metadata: { name }, webhooks: [probe] };
    await kube.create(kind, configuration);
    await until(
      () =>
        kube.create(ConfigMap, marked).then(
          () => false,
          (error: unknown) => messageOf(error).includes(`failed calling webhook "${name}"`),
        ),
      () => `The API server takes no notice of a new ${kind.kind}`,
    );
    await Promise.all([kube.delete(kind, { name }), kube.delete(ConfigMap, marked.metadata)]);
  });
  await Promise.all(inForce);
}

export async function removeWebhooks(kube: KubeClient): Promise<void> {
  for (const kind of Object.values(configurationKinds)) {
    for (const { metadata } of await kube.list(kind, { labels: MANAGED_BY })) await kube.delete(kind, metadata);
  }
  await webhooksInForce(kube);
}
