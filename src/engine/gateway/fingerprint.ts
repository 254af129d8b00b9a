import { labelTokens } from '../../queue/topics.ts';
import { digest } from '../../model/resource/digest.ts';
import { toJson } from '../../model/resource/json.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { type OwnerName, ownerOf, PAUSED_ANNOTATION } from '../../model/resource/ownership.ts';
import type { StandardStatus } from '../../model/resource/resource.ts';
import { type ManagerMarks, marksOf } from './author.ts';

/** All that a gateway keeps of an object. */
export interface Fingerprint {
  readonly uid: string;
  readonly version: string;
  /** Of everything but status, the pause and what the server sets. `generation` will not do: some kinds lack it, and on others status raises it. */
  readonly content: string | undefined;
  readonly labels: string;
  readonly owner: OwnerName | undefined;
  readonly paused: boolean;
  readonly deletionTimestamp: string | undefined;
  readonly managers: ManagerMarks;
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
      ? digest(toJson([body, uid, labels, withoutPause(annotations), finalizers, ownerReferences, deletionTimestamp]))
      : undefined,
    labels: labelTokens(labels),
    owner: ownerOf(metadata),
    paused: annotations?.[PAUSED_ANNOTATION] === 'true',
    deletionTimestamp,
    managers: marksOf(metadata.managedFields),
    unobserved: observed === generation ? undefined : observed === undefined ? 'never' : 'behind',
  };
}

function withoutPause(annotations: Record<string, string> = {}): Record<string, string> {
  if (!(PAUSED_ANNOTATION in annotations)) return annotations;
  const { [PAUSED_ANNOTATION]: _paused, ...others } = annotations;
  return others;
}
