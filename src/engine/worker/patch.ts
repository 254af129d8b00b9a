import type { KubeClient } from '../../kube/client.ts';
import { inStoredForm } from '../../model/resource/stored-form.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { validated } from '../../model/resource/validate.ts';

/**
 * A merge patch, conditional on the version of `stored`. Where status is a subresource the API server drops it from a
 * patch of the object in silence, so it follows in a second one. `edit` is a patch of the object as its schema showed it to
 * the handler. A field that the API server does not know is an error.
 */
export async function patchWithStatus(
  kube: KubeClient,
  kind: Kind,
  stored: KubeObject,
  edit: Record<string, unknown>,
): Promise<KubeObject> {
  const patch = kind.schema ? inStoredForm(edit, toWire(validated(kind, stored)), stored, kind.schema) : edit;
  const strict = kube.with({ strict: true });
  const send = ({ metadata }: KubeObject, part: Record<string, unknown>, subresource?: string): Promise<KubeObject> => {
    const conditional = { ...(part.metadata as object), resourceVersion: metadata.resourceVersion };
    return strict.patch(kind, metadata, { ...part, metadata: conditional }, subresource);
  };
  const { status, ...rest } = patch;
  if (status === undefined || !(await kube.require(kind)).hasStatus) return send(stored, patch);
  return send(Object.keys(rest).length > 0 ? await send(stored, rest) : stored, { status }, 'status');
}
