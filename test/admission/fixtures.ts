import { defineResource, type Kind, ValidatingWebhookConfiguration } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { Agent, request } from 'undici';
import { z } from 'zod';
import type { Engine } from '../../src/engine/engine.ts';

export const Gadget = defineResource({
  apiVersion: 'admission.example.com/v1',
  otherVersions: ['v1beta1'],
  kind: 'Gadget',
  spec: z
    .object({
      size: z.int(),
      min: z.int().default(0),
      act: z.string().optional(),
      map: z.record(z.string(), z.string()).optional(),
    })
    .refine(({ size, min }) => size >= min, { path: ['size'], error: 'is below min' }),
});

export const VALIDATE = '/validate-admission-example-com-v1-gadget';
export const MUTATE = '/mutate-admission-example-com-v1-gadget';

export function reviewOf(kind: Kind, object: any, rest: object = {}) {
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: 'one',
      kind: { group: kind.group, version: kind.versions[0], kind: kind.kind },
      operation: 'CREATE',
      namespace: object?.metadata?.namespace,
      userInfo: { username: 'somebody' },
      object,
      ...rest,
    },
  };
}

export async function registered(cluster: TestCluster, engine: Engine) {
  const configuration = await cluster.get(ValidatingWebhookConfiguration, { name: engine.admission!.install.name });
  return { ...configuration!, ca: atob(configuration?.webhooks?.[0]?.clientConfig.caBundle ?? '') };
}

/** Posts to the engine's webhook port, trusting what the API server trusts. */
export async function clientOf(cluster: TestCluster, engine: Engine) {
  const dispatcher = new Agent({ connect: { ca: (await registered(cluster, engine)).ca } });
  return async (path: string, body: unknown, type = 'application/json') => {
    const reply = await request(`https://127.0.0.1:${engine.admission!.port}${path}`, {
      method: 'POST',
      dispatcher,
      headers: { 'content-type': type },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: reply.statusCode, body: (await reply.body.json()) as any };
  };
}
