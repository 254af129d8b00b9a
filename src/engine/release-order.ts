import type { Logger } from 'pino';
import type { Environment } from '../model/controller/settings.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Release } from '../queue/records.ts';
import { Pod } from '../model/resource/builtin.ts';
import { hasStatus, messageOf, SetupError } from '../model/resource/errors.ts';
import { defineKind } from '../model/resource/kind.ts';
import type { KubeObject } from '../model/resource/object.ts';
import { controllerOf } from '../model/resource/ownership.ts';

export const ReplicaSet = defineKind({ apiVersion: 'apps/v1', kind: 'ReplicaSet' });

/** A Deployment raises it for each rollout. A rollback raises it too, on the ReplicaSet that it goes back to. */
const REVISION_ANNOTATION = 'deployment.kubernetes.io/revision';
/** How often a worker that has been replaced looks for a rollback. */
const ASK_AGAIN_MS = 2000;

type Order = Release['order'];

/**
 * Returns the way to get the deployer's number for this worker's release: EVENKEEL_REVISION, or else the revision of
 * the ReplicaSet of the pod that EVENKEEL_POD names. The answer is kept, unless it is asked for `again`.
 */
export function releaseOrder(
  env: Environment,
  home: string,
  kube: KubeClient,
  log: Logger,
): (again: boolean) => Promise<Order> {
  const { EVENKEEL_REVISION: given, EVENKEEL_POD: pod } = env;
  if (given && !/^\d{1,15}$/.test(given)) {
    throw new SetupError('EVENKEEL_REVISION must be a whole number that is higher for each release.');
  }
  if (given || !pod) return () => Promise.resolve(given ? { deployment: '', revision: Number(given) } : undefined);

  let latest: { order: Order; at: number } | undefined;
  return async (again) => {
    if (latest && !(again && performance.now() - latest.at > ASK_AGAIN_MS)) return latest.order;
    const order = await revisionOf(kube, pod, home).catch((error: unknown) => {
      if (latest) return latest.order;
      // A guess could put old code after new, so the worker waits for an answer that can still come.
      if (!hasStatus(error, 403)) throw error;
      log.warn(`Releases are ordered by arrival, so a rollback needs "evenkeel rollback". ${messageOf(error)}`);
      return undefined;
    });
    // A pod that is being deleted may outlive its ReplicaSet, and is still of the same release.
    latest = { order: order ?? latest?.order, at: performance.now() };
    return latest.order;
  };
}

async function revisionOf(kube: KubeClient, pod: string, namespace: string): Promise<Order> {
  const ownerOf = (object: KubeObject | undefined): ReturnType<typeof controllerOf> =>
    object && controllerOf(object.metadata);
  const owner = ownerOf(await kube.get(Pod, { name: pod, namespace }));
  const replicaSet =
    owner?.kind === ReplicaSet.kind ? await kube.get(ReplicaSet, { name: owner.name, namespace }) : undefined;
  const [deployment, revision] = [
    ownerOf(replicaSet)?.uid,
    Number(replicaSet?.metadata.annotations?.[REVISION_ANNOTATION]),
  ];
  return deployment && revision ? { deployment, revision } : undefined;
}
