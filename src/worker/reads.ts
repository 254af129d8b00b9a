import type { GetOptions, ListOptions, Target } from '../authoring/context.ts';
import { listedNamespace, listWithin, locate } from '../kube/reading.ts';
import type { Selection } from '../kube/request-path.ts';
import { listSubscription, objectSubscription } from '../queue/topics.ts';
import { type Kind, refOf } from '../resource/kind.ts';
import type { KubeObject, Metadata, ObjectName } from '../resource/object.ts';
import { type Claim, claimOn, controllerOf, retainerOf } from '../resource/ownership.ts';
import { validated, validatedList } from '../resource/validate.ts';
import type { RunScope } from './run-scope.ts';
import type { Subject } from './subject.ts';

/** What a write needs to know of the object that is there. Copied, as a handler may change what it was given. */
export interface Existing extends Pick<Metadata, 'uid' | 'resourceVersion' | 'managedFields'> {
  claim: Claim;
  controllerUid?: string | undefined;
  retainer?: ObjectName | undefined;
  terminating: boolean;
}

/** A run's reads. Each subscribes before it asks, so a change is either in the reply or wakes the object. */
export class Reads {
  readonly #scope: RunScope;
  readonly #subject: Subject;
  /** By ref, the latest that this run has seen. `undefined` stands for "absent". */
  readonly latest = new Map<string, Existing | undefined>();

  constructor(scope: RunScope, subject: Subject) {
    this.#scope = scope;
    this.#subject = subject;
  }

  locate(kind: Kind, target: Target): Promise<ObjectName> {
    return locate(this.#scope.kube, kind, target, this.#subject.metadata.namespace);
  }

  /** The namespace that a list or prune covers. `undefined` is all of them. */
  namespaceFor(kind: Kind, namespace = this.#subject.metadata.namespace): Promise<string | undefined> {
    return listedNamespace(this.#scope.kube, kind, namespace);
  }

  async get(kind: Kind, target: Target, { subscribe = true }: GetOptions = {}): Promise<KubeObject | undefined> {
    const object = await this.fetch(kind, await this.locate(kind, target), subscribe);
    return object && validated(kind, object);
  }

  /** As `get`, without the schema. */
  async fetch(kind: Kind, name: ObjectName, subscribe: boolean): Promise<KubeObject | undefined> {
    const { kube, memory } = this.#scope;
    if (subscribe) await this.subscribeTo(kind, name);
    const object = await kube.get(kind, name);
    const ref = refOf(kind, name);
    memory.saw(ref, object?.metadata.resourceVersion ?? null);
    this.note(kind, ref, object);
    return object;
  }

  async subscribeTo(kind: Kind, name: ObjectName): Promise<void> {
    const scope = this.#scope;
    // A name with a `%` would break the entry, and the read itself refuses it.
    if (!scope.watches(kind, name.namespace) || `${name.namespace}${name.name}`.includes('%')) return;
    await scope.memory.subscribe(objectSubscription(refOf(kind, name), scope.key));
  }

  async list(
    kind: Kind,
    { subscribe = true, labels = {}, fields, onInvalid, ...options }: ListOptions = {},
  ): Promise<KubeObject[]> {
    const scope = this.#scope;
    const namespace = await this.namespaceFor(kind, options.namespace);
    if (subscribe && scope.watches(kind, namespace) && !namespace?.includes('%')) {
      await scope.memory.subscribe(listSubscription(kind.id, namespace, labels, scope.key));
    }
    const objects = await this.fetchAll(kind, { namespace, labels, fields });
    scope.memory.sawList(
      kind.id,
      objects.map(({ metadata }) => [refOf(kind, metadata), metadata.resourceVersion]),
    );
    return validatedList(kind, objects, onInvalid);
  }

  async fetchAll(kind: Kind, selection: Selection): Promise<KubeObject[]> {
    const { kube, namespaces } = this.#scope;
    const objects = await listWithin(kube, namespaces, kind, selection);
    for (const object of objects) this.note(kind, refOf(kind, object.metadata), object);
    return objects;
  }

  note(kind: Kind, ref: string, object: KubeObject | undefined): void {
    if (object && kind.id === 'Secret') this.#scope.masker.addSecret(object);
    this.latest.set(ref, object && this.describe(object.metadata));
  }

  describe(metadata: Metadata): Existing {
    const { uid, resourceVersion, managedFields, deletionTimestamp } = metadata;
    const { resource } = this.#scope.controller;
    return {
      uid,
      resourceVersion,
      managedFields,
      claim: claimOn(metadata, resource, this.#subject.metadata),
      controllerUid: controllerOf(metadata)?.uid,
      retainer: retainerOf(metadata, resource),
      terminating: deletionTimestamp !== undefined,
    };
  }
}
