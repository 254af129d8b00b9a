import { defineKind, type Kind, kindId } from './kind.ts';
import { keyOf, type KubeObject, type Metadata, type ObjectName, type OwnerReference } from './object.ts';

/** These two stand in for an owner reference where one would be invalid, or would let a user's data be collected. */
export const OWNER_UID_LABEL = 'evenkeel.dev/owner-uid';
export const OWNER_ANNOTATION = 'evenkeel.dev/owner';
/** On every child. It names the controller, the owner and the child itself, so that it is void on a copy. */
export const ORIGIN_ANNOTATION = 'evenkeel.dev/origin';
/** On a labelled child that outlives its owner. */
export const RETAIN_ANNOTATION = 'evenkeel.dev/retain';
/** On an owner, while it has labelled children to delete. The annotation says where to look for them. */
export const CHILDREN_FINALIZER = 'evenkeel.dev/children';
export const CHILDREN_ANNOTATION = 'evenkeel.dev/children';
/** With a controller's name after it, an annotation that lists the kinds of that controller's labelled children. */
export const CHILDREN_NOTE_PREFIX = 'children.evenkeel.dev/';
/** What shows whether a delete orphans. Kubernetes never acts on a PodTemplate, so the right to write one gives no power. */
export const WITNESS_KIND: Kind = defineKind({ apiVersion: 'v1', kind: 'PodTemplate' });
export const WITNESS_FINALIZER = 'evenkeel.dev/witness';
/** `"true"` on an object keeps every handler away from it. */
export const PAUSED_ANNOTATION = 'evenkeel.dev/paused';
/** In an install's own namespace. It says which controllers are paused. */
export const PAUSES_CONFIG_MAP = 'evenkeel-pauses';
/** On the objects of the install itself. */
export const MANAGED_BY = { 'app.kubernetes.io/managed-by': 'evenkeel' };

const DATA_KINDS = new Set([
  'CustomResourceDefinition.apiextensions.k8s.io',
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
]);

/** A foreground delete collects children past any finalizer, so these kinds never get an owner reference. */
export function holdsData(kind: Kind): boolean {
  return DATA_KINDS.has(kind.id);
}

export function canReferTo(owner: Metadata, child: ObjectName): boolean {
  return !owner.namespace || owner.namespace === child.namespace;
}

export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true, blockOwnerDeletion: true };
}

/** Who controls an object. An owner reference has no namespace: it is the child's, if the owner's kind has one. */
export interface OwnerName extends ObjectName {
  kindId: string;
}

export function ownerOf(child: Metadata): OwnerName | undefined {
  const controller = controllerOf(child);
  if (controller) {
    return {
      kindId: kindId(controller.apiVersion, controller.kind),
      name: controller.name,
      namespace: child.namespace,
    };
  }
  const [id, ...key] = labelledOwner(child)?.split('/') ?? [];
  const name = key.pop();
  return id && name ? { kindId: id, name, namespace: key[0] } : undefined;
}

export function ownerKey(owner: OwnerName | undefined, kind: Kind, namespaced: boolean): string | undefined {
  if (owner?.kindId !== kind.id || (namespaced && !owner.namespace)) return undefined;
  return namespaced ? keyOf(owner) : owner.name;
}

/** The name of the owner of this kind that a labelled object is marked with. That owner may be gone. */
export function labelledOwnerOf(child: Metadata, ownerKind: Kind): ObjectName | undefined {
  const owner = controllerOf(child) ? undefined : ownerOf(child);
  return owner?.kindId === ownerKind.id ? owner : undefined;
}

export function controllerOf({ ownerReferences }: Pick<Metadata, 'ownerReferences'>): OwnerReference | undefined {
  return ownerReferences?.find((reference) => reference.controller);
}

/** Both marks are needed, as some controllers copy labels or annotations to the objects that they make. */
export function labelledOwner({ labels, annotations }: Metadata): string | undefined {
  return labels?.[OWNER_UID_LABEL] && annotations?.[OWNER_ANNOTATION];
}
