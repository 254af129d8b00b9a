// An object that went although it had our finalizer.
//
// The API server reads an object, sees no finalizer, and then removes it with no check that it is unchanged. A finalizer
// that is added between those two steps holds nothing. A user can also strip a finalizer, and means by that to skip it.
// The object's final state tells the two apart, and the API server's history still has that state for some minutes.
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { Controller } from '../../model/controller/controller.ts';
import type { KubeClient } from '../../kube/client.ts';
import { named } from '../../kube/reading.ts';
import type { Cause, Summary } from '../../queue/records.ts';
import { hasStatus, ReconcileError } from '../../model/resource/errors.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../../model/resource/object.ts';
import { CHILDREN_FINALIZER, CHILDREN_NOTE_PREFIX } from '../../model/resource/ownership.ts';

/** What must be remembered of an object in case it vanishes. */
export type Identity = Pick<Summary, 'uid' | 'labelled' | 'witness' | 'heldAt' | 'misses'>;

/** The deletion is stored already, so this is only for a watch cache that lags. */
const WATCH_SECONDS = 15;
/** How many runs in a row may find no copy, while they wait to land on the worker that has one. */
const MAX_MISSES = 12;
const owed = new WeakMap<Controller, LRUCache<string, KubeObject>>();

/** By UID, the vanished objects that this worker has yet to finalize. Retries can outlast the API server's history. */
export function unfinalized(controller: Controller): LRUCache<string, KubeObject> {
  // Another worker may finish the job, and nothing says so here, so entries expire.
  if (!owed.has(controller)) owed.set(controller, new LRUCache({ max: 10_000, ttl: 24 * 60 * 60 * 1000 }));
  return owed.get(controller)!;
}

export function wasHeldBy({ metadata }: KubeObject, finalizer: string): boolean {
  return !metadata.deletionTimestamp && (metadata.finalizers?.includes(finalizer) ?? false);
}

/** Throws unless the API server answers for this kind. `get` will not do, as it reads a missing API as a missing object. */
export async function liveUidOf(kube: KubeClient, kind: Kind, name: ObjectName): Promise<string | undefined> {
  const pages = await Array.fromAsync(kube.pages(kind, { ...named(name), metadataOnly: true }));
  return pages.flatMap(({ items }) => items)[0]?.metadata.uid;
}

/** The object as it went, if it must still be finalized. This keeps `identity.misses`, which is set once that is known. */
export async function findVanished(
  kube: KubeClient,
  controller: Controller,
  name: ObjectName,
  identity: Identity & { uid: string },
  causes: readonly Cause[],
  log: Logger,
): Promise<KubeObject | undefined> {
  const { resource, finalizer } = controller;
  const object =
    unfinalized(controller).get(identity.uid) ?? (await finalStateOf(kube, resource, name, identity, causes));
  if (object) {
    if (!wasHeldBy(object, finalizer)) return undefined;
    identity.misses = 0;
    identity.heldAt ??= object.metadata.resourceVersion;
    return object;
  }
  if (identity.misses !== undefined && ++identity.misses < MAX_MISSES) {
    const message =
      'The object went before it was finalized, and this worker has no copy of it. Another worker may have one';
    throw new ReconcileError({ reason: 'FinalStateLost', message });
  }
  log.error(
    `The object went without ${finalizer} being run, and no copy of it is left. Check what it made outside the cluster`,
  );
  return undefined;
}

/** The object as it was when it went, or `undefined` if the API server has forgotten. */
async function finalStateOf(
  kube: KubeClient,
  kind: Kind,
  name: ObjectName,
  { uid, heldAt }: Identity,
  causes: readonly Cause[],
): Promise<KubeObject | undefined> {
  const ref = refOf(kind, name);
  const deletion = causes.find((cause) => cause.ref === ref && cause.deleted === uid);
  if (deletion?.version && uid) {
    const objectAt = async (at: string): Promise<KubeObject | undefined> =>
      (await kube.list(kind, { ...named(name), at }).catch(ifForgotten))?.find(({ metadata }) => metadata.uid === uid);
    const object = await objectAt(String(BigInt(deletion.version) - 1n));
    // If it was still there afterwards, the event told of its leaving the selection, and the deletion came later.
    if (object && kind.selector && (await objectAt(deletion.version)))
      return deletedSince(kube, kind, name, deletion.version).catch(ifForgotten);
    if (object) return object;
  }
  // No gateway has reported the deletion yet, or none saw it happen.
  return heldAt ? deletedSince(kube, kind, name, heldAt).catch(ifForgotten) : undefined;
}

/** A stand-in for an owner of which only the record of its last run is left. It serves to find labelled children. */
export function remainsOf(
  { resource, name: controller }: Controller,
  name: ObjectName,
  { uid = '', labelled }: Identity,
): KubeObject {
  const marks = labelled && {
    finalizers: [CHILDREN_FINALIZER],
    annotations: { [CHILDREN_NOTE_PREFIX + controller]: labelled.join(',') },
  };
  const metadata = { ...name, uid, resourceVersion: '', creationTimestamp: '', ...marks };
  return { apiVersion: resource.apiVersion, kind: resource.kind, metadata };
}

async function deletedSince(
  kube: KubeClient,
  kind: Kind,
  name: ObjectName,
  version: string,
): Promise<KubeObject | undefined> {
  for await (const { type, object } of await kube.watch(kind, named(name), version, WATCH_SECONDS)) {
    if (type === 'DELETED') return object;
  }
  return undefined;
}

function ifForgotten(error: unknown): undefined {
  if (hasStatus(error, 410)) return undefined;
  throw error;
}
