import type { KubeClient } from '../kube/client.ts';
import type { Kind } from '../resource/kind.ts';
import type { KubeObject } from '../resource/object.ts';

/**
 * A merge patch, conditional on the version of `stored`. Where status is a subresource the API server drops it from a
 * patch of the object in silence, so it follows in a second one.
 */
export async function patchWithStatus(
  kube: KubeClient,
  kind: Kind,
  stored: KubeObject,
  patch: Record<string, unknown>,
): Promise<KubeObject> {
  const send = ({ metadata }: KubeObject, part: Record<string, unknown>, subresource?: string): Promise<KubeObject> => {
    const conditional = { ...(part.metadata as object), resourceVersion: metadata.resourceVersion };
    return kube.patch(kind, metadata, { ...part, metadata: conditional }, subresource);
  };
  const { status, ...rest } = patch;
  if (status === undefined || !(await kube.require(kind)).hasStatus) return send(stored, patch);
  return send(Object.keys(rest).length > 0 ? await send(stored, rest) : stored, { status }, 'status');
}
