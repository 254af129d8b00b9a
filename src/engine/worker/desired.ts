// What an apply sends: the handler's manifest, with the marks that make it a child.
import { originOf } from '../../model/resource/claim.ts';
import { ReconcileError } from '../../model/resource/errors.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import type { KubeObject, Manifest, Metadata, ObjectName } from '../../model/resource/object.ts';
import {
  controllerReference,
  ORIGIN_ANNOTATION,
  OWNER_ANNOTATION,
  OWNER_UID_LABEL,
  RETAIN_ANNOTATION,
} from '../../model/resource/ownership.ts';
import { isChildrenNote } from './labelled-children.ts';
import type { Primary } from './primary.ts';

export type Desired = { metadata: ObjectName & Partial<Metadata> } & Record<string, unknown>;

export interface Ownership {
  controller: string;
  owner: Pick<Primary, 'stored' | 'ref'>;
  labelled: boolean;
  retained: boolean;
  under: KubeObject | undefined;
}

/** Without `ownership`, the object is shared. */
export function desiredOf(kind: Kind, manifest: Manifest, name: ObjectName, ownership?: Ownership): Desired {
  const { metadata: given, status: _status, ...body } = manifest;
  // Picked one by one, so that an object that was read can be applied again without its server-set metadata.
  const metadata: Desired['metadata'] = {
    ...name,
    labels: given.labels,
    annotations: withoutNotes(given.annotations),
  };
  if (ownership) {
    const origin = originOf(ownership.controller, ownership.owner.ref, refOf(kind, name));
    metadata.annotations = { ...metadata.annotations, [ORIGIN_ANNOTATION]: origin };
  }
  // The finalizers of an object that was read are other controllers'.
  if (!('uid' in given && given.uid)) metadata.finalizers = given.finalizers;
  if (ownership?.labelled) {
    metadata.labels = { ...given.labels, [OWNER_UID_LABEL]: ownership.owner.stored.metadata.uid };
    metadata.annotations = {
      ...metadata.annotations,
      [OWNER_ANNOTATION]: ownership.owner.ref,
      ...(ownership.retained && { [RETAIN_ANNOTATION]: 'true' }),
    };
  } else if (ownership) {
    metadata.ownerReferences = [controllerReference(ownership.under ?? ownership.owner.stored)];
  }
  return { ...(kind.id === 'Secret' ? withoutStringData(body, refOf(kind, name)) : body), metadata };
}

/** Handlers pass an owner's annotations on, and a note that is copied to a child would hold that child's finalizer for ever. */
function withoutNotes(annotations: Metadata['annotations']): Metadata['annotations'] {
  return annotations && Object.fromEntries(Object.entries(annotations).filter(([name]) => !isChildrenNote(name)));
}

/** An apply never removes a key that was written through `stringData`. */
function withoutStringData({ stringData, ...secret }: Record<string, unknown>, ref: string): Record<string, unknown> {
  if (!stringData) return secret;
  const encoded = Object.entries(stringData).map(([key, value]: [string, unknown]) => {
    // Node's own error would quote the value.
    if (typeof value !== 'string') throw notText(ref, `stringData.${key}`);
    return [key, Buffer.from(value).toString('base64')];
  });
  return { ...secret, data: { ...(secret.data as object), ...Object.fromEntries(encoded) } };
}

function notText(ref: string, field: string): ReconcileError {
  const message = `Cannot apply ${ref}: ${field} must be a string`;
  return new ReconcileError({ reason: 'Invalid', message, field, object: ref });
}
