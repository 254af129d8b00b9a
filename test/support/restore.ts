// Backs objects up, empties the cluster of them, and restores them as a backup tool does: with new UIDs, and without
// status, owner references or field managers.
//
// Stop the controllers before `empty`, and start them after `restore` with a Redis prefix of their own. Nothing then
// remembers the old objects, so one API server shows what a second would.
import { isDeepStrictEqual } from 'node:util';
import { ApiError, type Kind, type KubeObject } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { until } from '../../src/testing/wait.ts';

export type Backup = { kind: Kind; object: KubeObject<any> }[];

export interface BackupOptions {
  /** Limits the kinds that have namespaces to this one. */
  namespace?: string;
  /** Leaves out the objects that fail it, such as those that Kubernetes makes itself. */
  only?: (object: KubeObject<any>, kind: Kind) => unknown;
}

/** Objects are restored in the order of `kinds`, so put what others need first: CRDs, Namespaces, ServiceAccounts. */
export async function backUp(
  cluster: TestCluster,
  kinds: readonly Kind[],
  { namespace, only = () => true }: BackupOptions = {},
): Promise<Backup> {
  const lists = kinds.map(async (kind) => {
    const objects = await cluster.list(kind, kind.scope === 'Cluster' ? {} : { namespace });
    return objects.filter((object) => only(object, kind)).map((object) => ({ kind, object }));
  });
  return (await Promise.all(lists)).flat();
}

/** Deletes the backup's objects, last first, without letting any finalizer act. */
export async function empty(cluster: TestCluster, backup: Backup): Promise<void> {
  for (const { kind, object } of backup.toReversed()) {
    if (object.metadata.finalizers?.length) {
      await cluster.patch(kind, object, { metadata: { finalizers: null } }).catch((error) => {
        // The garbage collector was quicker.
        if (!(error instanceof ApiError && error.status === 404)) throw error;
      });
    }
    await cluster.kube.delete(kind, object.metadata, { gracePeriodSeconds: 0, propagationPolicy: 'Background' });
  }
  for (const { kind, object } of backup) await cluster.gone(kind, object);
}

/** Creates the backup's objects, and gives them as they were stored, for `changesSince`. */
export async function restore(cluster: TestCluster, backup: Backup): Promise<Backup> {
  const restored: Backup = [];
  for (const { kind, object } of backup) {
    let refusal: unknown;
    const create = () =>
      cluster.create(kind, stripped(object)).catch((error) => {
        // A CRD that was just restored takes a moment to be served.
        if (error.status !== 404 && error.reason !== 'KindNotServed') throw error;
        refusal = error;
      });
    restored.push({ kind, object: (await until(create, () => String(refusal))) as KubeObject });
  }
  return restored;
}

/**
 * Says which of these objects have since been lost, recreated or changed, such as `Secret ns/ca: data.tls.key changed`.
 * Metadata and status may change.
 */
export async function changesSince(cluster: TestCluster, restored: Backup): Promise<string[]> {
  const changes = restored.map(async ({ kind, object }) => {
    const { name, namespace, uid } = object.metadata;
    const title = `${kind.kind} ${namespace ? `${namespace}/` : ''}${name}`;
    const now = await cluster.get(kind, object);
    if (!now || now.metadata.deletionTimestamp) return [`${title}: lost`];
    if (now.metadata.uid !== uid) return [`${title}: recreated`];
    return changedPaths(contentOf(object), contentOf(now)).map((path) => `${title}: ${path} changed`);
  });
  return (await Promise.all(changes)).flat();
}

/** What a backup tool keeps of an object. */
export function stripped(object: KubeObject<any>): any {
  const { name, namespace, labels, annotations, finalizers } = object.metadata;
  return { ...contentOf(object), metadata: { name, namespace, labels, annotations, finalizers } };
}

function contentOf({ metadata: _metadata, status: _status, ...content }: any): object {
  return content;
}

function changedPaths(before: any, after: any, path: string[] = []): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (![before, after].every((value) => value && typeof value === 'object')) return [path.join('.')];
  return Object.keys({ ...before, ...after }).flatMap((key) => changedPaths(before[key], after[key], [...path, key]));
}
