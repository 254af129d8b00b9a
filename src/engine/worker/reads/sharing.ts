import { LRUCache } from 'lru-cache';
import type { Controller } from '../../../model/controller/controller.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { WorkItem } from '../../../queue/consumer.ts';
import type { Stamp } from '../../../queue/records.ts';
import type { WorkQueue } from '../../../queue/work-queue.ts';
import { type Kind, refOf } from '../../../model/resource/kind.ts';
import { copyOf } from '../../../model/resource/merge-patch.ts';
import { isNewerVersion, keyOf, type KubeObject, type ObjectName, parseKey } from '../../../model/resource/object.ts';
import { DuePages } from './due-pages.ts';
import { type Freshness, type Place, SharedReplies, tick } from './shared-replies.ts';

/** Edits that wait for their runs. With more, there is a backlog, and pages serve it better. */
const EDITS_KEPT = { max: 64, ttl: 10_000 };

/** What one worker's runs share, across its controllers. */
export class WorkerSharing {
  readonly replies = new SharedReplies();
  readonly controllers = new Map<Controller, Sharing>();

  /** `by` is the run that wrote. Its own object needs no note, as the object's next run is requested after it ends. */
  noteWrite(kind: Kind, name: Partial<ObjectName>, by: { controller: Controller; key: string }): void {
    this.replies.drop(kind.id);
    if (name.name === undefined) return;
    this.replies.drop(refOf(kind, name as ObjectName));
    for (const [controller, sharing] of this.controllers) {
      const isOwn = controller === by.controller && keyOf(name as ObjectName) === by.key;
      if (controller.resource.id === kind.id && !isOwn) sharing.forget(name as ObjectName);
    }
  }
}

/** One controller's way to what is shared. Its stamps come from its own queue, whose shard has a clock of its own. */
export class Sharing {
  readonly worker: WorkerSharing;
  readonly #controller: Controller;
  readonly #queue: WorkQueue;
  readonly #kube: KubeClient;
  readonly #pages: DuePages;
  readonly #edits = new LRUCache<string, { object: KubeObject; tick: number }>({ ...EDITS_KEPT, ttlAutopurge: true });
  #epoch = 0;

  /** `kube` belongs to no run, so that one run's end does not cut off a request that others have joined. */
  constructor(worker: WorkerSharing, controller: Controller, queue: WorkQueue, kube: KubeClient) {
    this.worker = worker;
    this.#controller = controller;
    this.#queue = queue;
    this.#kube = kube;
    this.#pages = new DuePages(kube, controller.resource, this.#now);
    worker.controllers.set(controller, this);
  }

  read<Value>(
    { target, request }: Place,
    freshness: Freshness,
    send: (kube: KubeClient) => Promise<Value>,
  ): Promise<Value> {
    const place = { target, request: `${this.#controller.name} ${this.#queue.epoch} ${request}` };
    return this.worker.replies.read(place, freshness, this.#kube, this.#now, send);
  }

  /** A gateway in this process has seen this edit of a reconciled object. */
  offer(object: KubeObject): void {
    this.#edits.set(keyOf(object.metadata), { object, tick: tick() });
  }

  forget(name: ObjectName): void {
    this.#edits.delete(keyOf(name));
    this.#pages.noteWrite(name);
  }

  /** The object of a run, if it need not be read by itself. It is then in the selection. Whatever may lead to cleaning up is always read live. */
  async primaryOf(item: WorkItem, freshness: Freshness): Promise<KubeObject | undefined> {
    if (this.#epoch !== this.#queue.epoch) this.#pages.clear();
    this.#epoch = this.#queue.epoch;
    const { key, last, due, causes } = item;
    // A run that lost a write, or whose outcome is unknown, must not start from what that one saw.
    if (
      causes.some(({ type, deleted }) => type === 'conflict' || type === 'interrupted' || (type === 'edit' && deleted))
    )
      return undefined;
    const object = this.#editOf(item, freshness) ?? (await this.#pages.take(parseKey(key), due, freshness));
    const isReplaced = last?.uid !== undefined && last.uid !== object?.metadata.uid;
    return isReplaced || object?.metadata.deletionTimestamp ? undefined : object;
  }

  /** The event that asked for a run shows all that was stored before it. It serves if nothing else has asked. */
  #editOf({ key, last, causes, requestedAt, freshAfter }: WorkItem, freshness: Freshness): KubeObject | undefined {
    const edit = this.#edits.get(key);
    this.#edits.delete(key);
    const version = edit?.object.metadata.resourceVersion;
    if (!edit || freshAfter > requestedAt || !last?.leftAt || !isNewerVersion(version!, last.leftAt)) return undefined;
    const ref = refOf(this.#controller.resource, edit.object.metadata);
    if (!causes.every((cause) => cause.type === 'admission' || (cause.ref === ref && cause.version === version)))
      return undefined;
    freshness.raise({ tick: edit.tick });
    // Another controller of this kind may have been offered the same one.
    return copyOf(edit.object);
  }

  readonly #now = (): Stamp => this.#queue.stamp;
}
