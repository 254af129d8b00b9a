import type { Kind } from '../model/resource/kind.ts';
import type { KubeObject, Manifest } from '../model/resource/object.ts';
import type { KubeClient } from './client.ts';

/** No object has this version, so an apply that carries it creates the object or gets a conflict. It never adopts. */
export const ONLY_IF_ABSENT = '1';

/** Fails with a conflict unless the object is still `stored`, or still absent. */
export async function applyOver(
  kube: KubeClient,
  kind: Kind,
  stored: KubeObject | undefined,
  manifest: Manifest,
): Promise<KubeObject> {
  const { uid, resourceVersion = ONLY_IF_ABSENT } = stored?.metadata ?? {};
  const conditional = { ...manifest, metadata: { ...manifest.metadata, uid, resourceVersion } };
  return (await kube.apply(kind, conditional)).object;
}
