import { labelTokens } from '../../queue/topics.ts';
import { digest } from '../../model/resource/digest.ts';
import { toJson } from '../../model/resource/json.ts';
import type { KubeObject, Metadata } from '../../model/resource/object.ts';
import { type OwnerName, ownerOf, PAUSED_ANNOTATION } from '../../model/resource/ownership.ts';
import type { StandardStatus } from '../../model/resource/resource.ts';

/** All that a gateway keeps of an object. */
export interface Fingerprint {
  readonly uid: string;
  readonly version: string;
  /** Of everything but status and what the server sets. `generation` will not do: some kinds lack it, and on others status raises it. */
  readonly content: string | undefined;
  readonly labels: string;
  readonly owner: OwnerName | undefined;
  readonly paused: boolean;
  /** How its `status.observedGeneration` compares with its generation, if they differ. */
  readonly unobserved: 'behind' | 'never' | undefined;
}

export function fingerprintOf(
  object: KubeObject<{ status?: StandardStatus | null }>,
  hasContent: boolean,
): Fingerprint {
  const { apiVersion: _apiVersion, kind: _kind, status, metadata, ...body } = object;
  const { uid, labels, annotations, finalizers, ownerReferences, deletionTimestamp, generation } = metadata;
  const observed = status?.observedGeneration;
  return {
    uid,
    version: metadata.resourceVersion,
    content: hasContent
      ? digest(toJson([body, uid, labels, annotations, finalizers, ownerReferences, deletionTimestamp]))
      : undefined,
    labels: labelTokens(labels),
    owner: ownerOf(metadata),
    paused: annotations?.[PAUSED_ANNOTATION] === 'true',
    unobserved: observed === generation ? undefined : observed === undefined ? 'never' : 'behind',
  };
}

/** Who most likely made the last change. Times there are whole seconds, and removing a field leaves no trace. */
export function lastManagerOf({ managedFields = [] }: Metadata): string | undefined {
  const edits = managedFields.filter(({ subresource }) => subresource !== 'status');
  return edits.reduce((latest, entry) => ((entry.time ?? '') >= (latest?.time ?? '') ? entry : latest), edits[0])
    ?.manager;
}
