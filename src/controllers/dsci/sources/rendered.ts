import { defineKind, type Kind, type Manifest, type ObjectOf } from 'evenkeel';

/** An object of any kind, as kustomize printed it. */
export type Rendered = { apiVersion: string; kind: string } & Manifest<unknown>;

export function is<K extends Kind>(kind: K, object: Rendered): object is Rendered & ObjectOf<K> {
  return object.kind === kind.kind && object.apiVersion === kind.apiVersion;
}

export function kindOf({ apiVersion, kind }: Pick<Rendered, 'apiVersion' | 'kind'>): Kind {
  return defineKind({ apiVersion, kind });
}
