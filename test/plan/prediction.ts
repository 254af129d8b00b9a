import type { Controller } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { contentOf } from '../../src/cli/plan/changes.ts';
import { makePlan, type Plan } from '../../src/cli/plan/plan.ts';
import { kindId } from '../../src/model/resource/kind.ts';
import { keyOf, type KubeObject } from '../../src/model/resource/object.ts';
import { createLogger } from '../../src/engine/logger.ts';

export type Snapshot = Map<string, KubeObject>;

const log = await createLogger({ level: 'silent' });

export function planFor(
  cluster: Pick<TestCluster, 'kube'>,
  controllers: Controller[],
  env = {},
  namespaces?: string[],
) {
  return makePlan({ controllers, kube: cluster.kube, env, namespaces, log });
}

export const changesIn = (plan: Plan) => plan.runs.flatMap(({ changes }) => changes);

/** Every object of every kind, by ref, except the leases that the API server renews by itself. */
export async function snapshot({ controlPlane }: TestCluster): Promise<Snapshot> {
  const { stdout: names } = await controlPlane.kubectl(['api-resources', '--verbs=watch', '-o', 'name']);
  const resources = names.match(/^(?!leases\.|events\.).+/gm)!.join(',');
  const { stdout, stderr, exitCode } = await controlPlane.kubectl(['get', resources, '-A', '-o', 'json']);
  if (exitCode !== 0) throw new Error(stderr);
  const items: KubeObject[] = JSON.parse(stdout).items;
  return new Map(items.map((item) => [`${kindId(item.apiVersion, item.kind)}/${keyOf(item.metadata)}`, item]));
}

export const versionsIn = (objects: Snapshot) =>
  Object.fromEntries([...objects].map(([ref, { metadata }]) => [ref, metadata.resourceVersion]));

/** Less the times, and the count that the Deployment controller adds afterwards. */
export function comparable(content: unknown): any {
  const volatile = /^(last\w+Time|deployment\.kubernetes\.io\/revision)$/;
  return content && JSON.parse(JSON.stringify(content, (key, value) => (volatile.test(key) ? undefined : value)));
}

/** By ref, each object that differs: what it holds now, or `deleted`. */
export function difference(before: Snapshot, after: Snapshot, view = comparable) {
  const shown = (object: KubeObject | undefined) => (object ? view(contentOf(object)) : 'deleted');
  // Kubernetes' own controllers make these.
  const refs = [...new Set([...before.keys(), ...after.keys()])].filter(
    (ref) => !/^(Event|Pod|ReplicaSet\.apps)\//.test(ref),
  );
  const changed = refs.filter(
    (ref) => JSON.stringify(shown(before.get(ref))) !== JSON.stringify(shown(after.get(ref))),
  );
  return Object.fromEntries(changed.map((ref) => [ref, shown(after.get(ref))]));
}

/** A plan in the form of `difference`. */
export function predicted(plan: Plan, view = comparable) {
  const visible = changesIn(plan).filter(
    ({ action, before, after }) => action === 'delete' || JSON.stringify(view(before)) !== JSON.stringify(view(after)),
  );
  return Object.fromEntries(
    visible.map(({ ref, action, after }) => [ref, action === 'delete' ? 'deleted' : view(after)]),
  );
}
