import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '../../model/resource/object.ts';

const USER_METADATA = ['labels', 'annotations', 'ownerReferences'] as const;

export function sameBody(one: KubeObject, other: KubeObject): boolean {
  const ignored = { metadata: null, status: null };
  return isDeepStrictEqual({ ...one, ...ignored }, { ...other, ...ignored });
}

/** Whether they differ in nothing but status, finalizers and what the server sets. */
export function sameContent(one: KubeObject, other: KubeObject): boolean {
  return (
    USER_METADATA.every((field) => isDeepStrictEqual(one.metadata[field], other.metadata[field])) &&
    sameBody(one, other)
  );
}

/** No hook sees such an update: no rule, old or new, may keep an object from gaining or losing a finalizer. */
export function changesOnlyFinalizers(object: KubeObject, old: KubeObject): boolean {
  return !isDeepStrictEqual(object.metadata.finalizers, old.metadata.finalizers) && sameContent(object, old);
}

function sameInCel(field: string): string {
  const [now, before] = [`object.metadata.${field}`, `oldObject.metadata.${field}`];
  return `(has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before}))`;
}

/** The opposite of `changesOnlyFinalizers`, for the API server to judge, so that it holds with every gateway down. */
export const CHANGES_MORE_THAN_FINALIZERS = [
  "request.operation != 'UPDATE'",
  sameInCel('finalizers'),
  ...USER_METADATA.map((field) => `!${sameInCel(field)}`),
  "object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || object[k] != oldObject[k]))",
  "oldObject.exists(k, k != 'status' && !(k in object))",
].join(' || ');
