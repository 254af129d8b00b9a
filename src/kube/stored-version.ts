// Requests for a resource with older versions are made in the version that it is stored in, and converted here. So the
// engine does not wait for a webhook that old gateways lack, and leaves no managed fields in a version that is new.
import { isDeepStrictEqual } from 'node:util';
import { hasStatus } from '../model/resource/errors.ts';
import type { Kind } from '../model/resource/kind.ts';
import { mergePatch, mergePatched, toWire } from '../model/resource/merge-patch.ts';
import type { KubeObject } from '../model/resource/object.ts';
import {
  type Body,
  bodyOf,
  converted,
  inCurrentVersion,
  REMAINDER_PREFIX,
} from '../model/resource/versions/convert.ts';
import { crdSchemaOf, lacksRequired, pruned } from '../model/resource/versions/pruning.ts';
import { isVersioned, olderVersionOf, type Versioned } from '../model/resource/versions/versions.ts';
import type { Selection } from './request-path.ts';

type Patch = Body & { metadata?: { resourceVersion?: string } };

/** The requests for one object, unconverted. */
export interface Requests {
  /** The `apiVersion` that they are made in. */
  apiVersion: string;
  get(): Promise<KubeObject>;
  patch(kind: Kind, patch: object, subresource?: string): Promise<KubeObject>;
}

const CONFLICT_ATTEMPTS = 5;

/** An object from a reply, as callers expect it. */
export function received(kind: Kind, object: KubeObject, metadataOnly = false): KubeObject {
  // The reply for a subresource can be of another kind.
  if (!isVersioned(kind) || object.kind !== kind.kind) return object;
  return metadataOnly ? { ...object, apiVersion: kind.apiVersion } : inCurrentVersion(kind, object);
}

/** A selector names fields of the current version, so only the API server can apply it. */
export function kindToSelect(kind: Kind, { fields = {} }: Selection): Kind {
  const byBody = isVersioned(kind) && Object.keys(fields).some((field) => !field.startsWith('metadata.'));
  return byBody ? kind.conversion.current : kind;
}

/** Converting would hide a field that the current version lacks. Sent as it is, the API server refuses or drops it. */
export function kindToWrite(kind: Kind, object: object): Kind {
  if (!isVersioned(kind)) return kind;
  const body = toWire(bodyOf(object));
  return isDeepStrictEqual(pruned(body, crdSchemaOf(kind)), body) ? kind : kind.conversion.current;
}

/**
 * A manager of the stored version's fields would take too much: the one annotation that holds all which that version
 * cannot express, or the whole of a field that it gave only a part of. Such an apply is made in the current version.
 */
export function kindToApply(kind: Kind, object: object, apiVersion: string): Kind {
  if (!isVersioned(kind) || kindToWrite(kind, object) !== kind) return kindToWrite(kind, object);
  const [body, sent] = [toWire(bodyOf(object)), toSend(kind, object, apiVersion) as KubeObject<Body>];
  const hasRemainder = Object.keys(sent.metadata.annotations ?? {}).some((name) => name.startsWith(REMAINDER_PREFIX));
  const isReshapedPart = lacksRequired(body, crdSchemaOf(kind)) && !isDeepStrictEqual(bodyOf(sent), body);
  return hasRemainder || isReshapedPart ? kind.conversion.current : kind;
}

/** A whole object, as a request in `apiVersion` carries it. */
export function toSend(kind: Kind, object: object, apiVersion: string): object {
  const typed = { ...object, apiVersion, kind: kind.kind };
  if (!isVersioned(kind)) return typed;
  return converted(kind, toWire({ ...typed, apiVersion: kind.apiVersion }) as KubeObject, apiVersion, true);
}

/** Makes a merge patch that was written for the current version. */
export async function patchConverted(
  kind: Versioned,
  patch: Patch,
  subresource: string | undefined,
  requests: Requests,
): Promise<KubeObject> {
  // A subresource such as `scale` has a shape of its own.
  const isOfObject = subresource === undefined || subresource === 'status';
  if (!isOfObject || meansTheSame(kind, patch, requests.apiVersion)) return requests.patch(kind, patch, subresource);
  for (let attempt = 1; ; attempt++) {
    try {
      return await patchStored(kind, patch, subresource, requests);
    } catch (error) {
      // A patch with no precondition of its own does not fail over somebody else's write.
      if (!hasStatus(error, 409) || patch.metadata?.resourceVersion || attempt === CONFLICT_ATTEMPTS) throw error;
    }
  }
}

/** Most patches are of metadata, or of a status that has one shape in both versions. They cost no further request. */
function meansTheSame(kind: Versioned, { spec, status }: Patch, apiVersion: string): boolean {
  const older = olderVersionOf(kind, apiVersion);
  if (!older) return true;
  if (spec !== undefined) return false;
  const [ours, theirs] = [kind, older.resource].map((version) => crdSchemaOf(version).properties!.status);
  return status === undefined || (!older.status && isDeepStrictEqual(ours, theirs));
}

async function patchStored(
  kind: Versioned,
  patch: Patch,
  subresource: string | undefined,
  requests: Requests,
): Promise<KubeObject> {
  const stored = await requests.get();
  const { status, ...rest } = patch;
  // The conditions have one shape in all versions, so an object that cannot be converted can still be told so.
  const current = subresource ? inCurrentVersion(kind, stored) : converted(kind, stored, kind.apiVersion);
  if (current === stored) return requests.patch(kind, patch, subresource);
  const edited = mergePatched(current, subresource ? { status } : rest);
  if (kindToWrite(kind, edited) !== kind) return requests.patch(kind.conversion.current, patch, subresource);

  const wanted = toSend(kind, edited, requests.apiVersion);
  const { status: newStatus, ...changes }: Patch = mergePatch(stored, wanted) ?? {};
  let resourceVersion = patch.metadata?.resourceVersion ?? stored.metadata.resourceVersion;
  // The status subresource cannot write the annotation that keeps what the stored version's status cannot express.
  if (!subresource || changes.metadata) {
    const written = await requests.patch(kind, { ...changes, metadata: { ...changes.metadata, resourceVersion } });
    if (!subresource || newStatus === undefined) return written;
    ({ resourceVersion } = written.metadata);
  }
  return requests.patch(kind, { status: newStatus, metadata: { resourceVersion } }, subresource);
}
