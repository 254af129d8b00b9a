import { setTimeout } from 'node:timers/promises';
import type { KubeClient } from '../../kube/client.ts';
import { listAndWatch, type WatchListener } from '../../kube/list-watch.ts';
import { post } from '../../kube/subresources.ts';
import { backoffMs } from '../../toolkit/backoff.ts';
import { Pod } from '../../model/resource/builtin.ts';
import { findCondition, timestamp } from '../../model/resource/conditions.ts';
import { hasStatus } from '../../model/resource/errors.ts';
import type { ObjectOf } from '../../model/resource/kind.ts';
import { keyOf } from '../../model/resource/object.ts';
import { type Containers, startNode } from './simulated-node.ts';

type StoredPod = ObjectOf<typeof Pod>;
type PodFilter = (pod: StoredPod) => boolean;
type State = 'ready' | 'unready' | 'completed';

/** With `exec` or `logs`, it adds a Node and binds the pods to it. */
export interface KubeletOptions extends Containers {
  /** Default: every namespace. */
  namespace?: string | undefined;
}

const NOTICE = 'Simulated by evenkeel: no container is running';

/** Runs no container. It marks pods as running and ready, completes those of Jobs, and finishes their deletion. */
export class SimulatedKubelet {
  readonly #kube: KubeClient;
  readonly #now: () => number;
  readonly #pods = new Map<string, StoredPod>();
  readonly #holds = new Set<{ matches: PodFilter }>();
  readonly #stopping = new AbortController();
  readonly #watching: Promise<void>;
  readonly #node: ReturnType<typeof startNode> | undefined;

  /** @internal */
  constructor(kube: KubeClient, { namespace, ...containers }: KubeletOptions = {}, now: () => number = Date.now) {
    this.#now = now;
    const { signal } = this.#stopping;
    this.#kube = kube.with({ manager: 'simulated-kubelet', guard: { signal } });
    if (containers.exec || containers.logs)
      this.#node = startNode(kube, containers, (name) =>
        this.#pods.values().find(({ metadata }) => keyOf(metadata) === keyOf(name)),
      );
    const listener: WatchListener = {
      replace: async (pages) => {
        this.#pods.clear();
        for await (const { items } of pages) for (const pod of items) listener.change(pod, false);
      },
      change: (pod, deleted) => {
        if (deleted) return void this.#pods.delete(pod.metadata.uid);
        this.#pods.set(pod.metadata.uid, pod);
        void this.#tend(pod);
      },
      state: () => undefined,
    };
    this.#watching = listAndWatch(kube, Pod, { namespace }, listener, signal);
  }

  /** Keeps the pods that match unready, those that are ready now included, until the returned function is called. */
  hold(matches: PodFilter = () => true): () => void {
    const hold = { matches };
    this.#holds.add(hold);
    this.#tendAll();
    return () => {
      this.#holds.delete(hold);
      this.#tendAll();
    };
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    (await this.#node)?.stop();
    return this.#watching;
  }

  #tendAll(): void {
    for (const pod of this.#pods.values()) void this.#tend(pod);
  }

  async #tend(pod: StoredPod): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 1; !signal.aborted && this.#pods.get(pod.metadata.uid) === pod; failures++) {
      try {
        return await this.#write(pod);
      } catch (error) {
        // The pod has changed or gone, and the watch will say how.
        if (hasStatus(error, 404, 409)) return;
        await setTimeout(backoffMs(failures, 100, 3000), undefined, { signal }).catch(() => undefined);
      }
    }
  }

  async #write(pod: StoredPod): Promise<void> {
    const { uid, resourceVersion, deletionTimestamp, ownerReferences } = pod.metadata;
    if (deletionTimestamp) {
      await this.#kube.delete(Pod, pod.metadata, { gracePeriodSeconds: 0, preconditions: { uid } });
      return;
    }
    if (pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed') return;
    if (this.#node && !pod.spec?.nodeName) {
      const { name, namespace } = pod.metadata;
      const binding = {
        apiVersion: 'v1',
        kind: 'Binding',
        metadata: { name, uid },
        target: { name: (await this.#node).name },
      };
      await post(this.#kube, Pod, { name, namespace, subresource: 'binding' }, binding);
      return;
    }
    const held = [...this.#holds].some(({ matches }) => matches(pod));
    const state = held ? 'unready' : ownerReferences?.some(({ kind }) => kind === 'Job') ? 'completed' : 'ready';
    if (state === stateOf(pod)) return;
    const patch = { metadata: { resourceVersion }, status: statusFor(pod, state, timestamp(new Date(this.#now()))) };
    await this.#kube.patch(Pod, pod.metadata, patch, 'status');
  }
}

function stateOf(pod: StoredPod): State | undefined {
  if (pod.status?.phase !== 'Running') return undefined;
  return findCondition(pod, 'Ready')?.status === 'True' ? 'ready' : 'unready';
}

function statusFor({ spec, status }: StoredPod, state: State, now: string): object {
  const startedAt = status?.startTime ?? now;
  const ready = state === 'ready';
  const completed = state === 'completed';
  const conditions = { PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready };
  return {
    phase: completed ? 'Succeeded' : 'Running',
    message: NOTICE,
    startTime: startedAt,
    conditions: Object.entries(conditions).map(([type, holds]) => ({
      type,
      status: holds ? 'True' : 'False',
      lastTransitionTime: now,
    })),
    containerStatuses: spec?.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: '',
      ready,
      started: !completed,
      restartCount: 0,
      state: completed
        ? { terminated: { exitCode: 0, reason: 'Completed', startedAt, finishedAt: now } }
        : { running: { startedAt } },
    })),
  };
}
