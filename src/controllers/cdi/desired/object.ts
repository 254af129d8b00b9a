import type { InputOf, Manifest } from 'evenkeel';
import type { OwnedKind } from '../relations.ts';

/** An object that should exist. */
export interface Desired {
  kind: OwnedKind;
  manifest: Manifest;
}

export type Labels = Record<string, string>;

export const COMPONENT_LABEL = 'cdi.kubevirt.io';
/** The version that created an object. It also marks the object as part of an install. */
export const CREATE_VERSION_LABEL = 'operator.cdi.kubevirt.io/createVersion';
export const UPDATE_VERSION_LABEL = 'operator.cdi.kubevirt.io/updateVersion';
export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';
export const PART_OF_LABEL = 'app.kubernetes.io/part-of';
export const VERSION_LABEL = 'app.kubernetes.io/version';

export const metricsLabel = { 'prometheus.cdi.kubevirt.io': 'true' };
export const managerLabels = {
  [MANAGED_BY_LABEL]: 'cdi-operator',
  'app.kubernetes.io/component': 'storage',
};
const commonLabels = { [COMPONENT_LABEL]: '', app: 'containerized-data-importer', ...managerLabels };

/** Checks the manifest's type against its kind, so that objects of many kinds can share a list. */
export function want<K extends OwnedKind>(kind: K, manifest: Manifest<InputOf<K>>): Desired {
  return { kind, manifest };
}

/** Metadata with the labels that most of an install carries. */
export function named(name: string, namespace?: string, labels?: Labels): Manifest['metadata'] {
  return { name, namespace, labels: { ...commonLabels, ...labels } };
}

/** The labels that pass from the CDI resource to every object and pod. */
export function inheritedLabels({ labels = {} }: Manifest['metadata']): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => key === PART_OF_LABEL || key === VERSION_LABEL));
}

export function describe({ kind, manifest }: Desired): string {
  return `${kind.kind} ${manifest.metadata.name}`;
}
