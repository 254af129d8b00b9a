import type { KubeClient } from '../kube/client.ts';
import { defineKind } from '../resource/kind.ts';
import type { KubeObject } from '../resource/object.ts';

export async function applySample(kube: KubeClient, sample: object): Promise<KubeObject> {
  const { apiVersion, kind: name, metadata } = sample as KubeObject;
  const kind = defineKind({ apiVersion, kind: name });
  const { namespaced } = await kube.require(kind);
  const namespace = namespaced ? (metadata.namespace ?? 'default') : undefined;
  const placed = { ...sample, metadata: { ...metadata, namespace } };
  return (await kube.with({ manager: 'evenkeel-dev' }).apply(kind, placed)).object;
}
