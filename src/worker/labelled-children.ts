import type { Summary } from '../queue/records.ts';
import type { KubeObject, ObjectName } from '../resource/object.ts';
import { defineKind, type Kind, kindId } from '../resource/kind.ts';
import { CHILDREN_ANNOTATION, CHILDREN_FINALIZER, OWNER_UID_LABEL, RETAIN_ANNOTATION } from '../resource/ownership.ts';
import type { Reads } from './reads.ts';
import type { Remover } from './remove.ts';
import type { Subject } from './subject.ts';

const PLACE = /^(?<apiVersion>(?:[a-z0-9][a-z0-9.-]*\/)?[a-z][a-z0-9]*)\/(?<kind>[A-Z][A-Za-z0-9]*)$/;

/**
 * The garbage collector cannot follow a label, so before such a child is written its owner gets a finalizer, and a
 * note of the child's kind. The note keeps working when a later version of the controller drops that kind.
 */
export async function recordLabelledChild(subject: Subject, kind: Kind): Promise<void> {
  const place = `${kind.apiVersion}/${kind.kind}`;
  await subject.patch(() => {
    const places = placesOf(subject);
    const finalizer = subject.finalizerPatch([CHILDREN_FINALIZER], true);
    if (!finalizer && places.includes(place)) return undefined;
    const annotations = { [CHILDREN_ANNOTATION]: [...new Set([...places, place])].join(',') };
    return { metadata: { ...finalizer?.metadata, annotations } };
  });
}

/** `declared` covers an owner whose note was lost, as `kubectl replace` would lose it. */
export async function deleteLabelledChildren(
  subject: Subject,
  declared: readonly Kind[],
  reads: Reads,
  remover: Remover,
): Promise<void> {
  // `kubectl delete --cascade=orphan`
  if (subject.hasFinalizer('orphan')) return;
  const noted = placesOf(subject).flatMap((place) => {
    const { apiVersion, kind } = PLACE.exec(place)?.groups ?? {};
    return apiVersion && kind
      ? [declared.find(({ id }) => id === kindId(apiVersion, kind)) ?? defineKind({ apiVersion, kind })]
      : [];
  });
  for (const kind of noted.length > 0 ? noted : declared) {
    const children = await reads.fetchAll(kind, {
      labels: { [OWNER_UID_LABEL]: subject.metadata.uid },
      metadataOnly: true,
    });
    for (const child of children)
      if (!child.metadata.annotations?.[RETAIN_ANNOTATION]) await remover.delete(kind, child);
  }
}

export function labelledKindsOf(subject: Subject): string[] | undefined {
  return subject.hasFinalizer(CHILDREN_FINALIZER) ? placesOf(subject).filter((place) => PLACE.test(place)) : undefined;
}

/**
 * A stand-in for an owner that went without its finalizer being run, so that its labelled children can still be deleted.
 * The API server does that when a delete races with the adding of the finalizer, and so does a user who strips it.
 */
export function remainsOf(name: ObjectName, { uid, labelled }: Summary): KubeObject | undefined {
  if (!uid || !labelled) return undefined;
  const marks = { finalizers: [CHILDREN_FINALIZER], annotations: { [CHILDREN_ANNOTATION]: labelled.join(',') } };
  return { apiVersion: '', kind: '', metadata: { ...name, uid, resourceVersion: '', creationTimestamp: '', ...marks } };
}

function placesOf({ metadata }: Subject): string[] {
  return metadata.annotations?.[CHILDREN_ANNOTATION]?.split(',') ?? [];
}
