import type { GetOptions, ListOptions, Target } from '../authoring/context.ts';
import { listedNamespace, listWithin, locate } from '../kube/reading.ts';
import type { Selection } from '../kube/request-path.ts';
import { listSubscription, objectSubscription } from '../queue/topics.ts';
import { watchedKinds } from '../authoring/controller.ts';
import { type Claim, claimOn } from '../resource/claim.ts';
import { ReconcileError } from '../resource/errors.ts';
import { type Kind, kindId, refOf } from '../resource/kind.ts';
import type { KubeObject, Metadata, ObjectName } from '../resource/object.ts';
import { controllerOf, labelledOwnerOf } from '../resource/ownership.ts';
import { validated, validatedList } from '../resource/validate.ts';
import type { RunScope } from './run-scope.ts';
import type { Subject } from './subject.ts';

/** What a write needs to know of the object that is there. Copied, as a handler may change what it was given. */
export interface Existing extends Pick<Metadata, 'uid' | 'resourceVersion' | 'managedFields' | 'ownerReferences'> {
  claim: Claim;
  controllerUid?: string | undefined;
  labelledOwner?: ObjectName | undefined;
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
    return object && this.validated(kind, object, subscribe);
  }

  validated(kind: Kind, object: KubeObject, subscribed: boolean): KubeObject {
    return validatedOrRetried(kind, object, this.#wakes(kind, object.metadata.namespace, subscribed));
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
    const wakes = this.#wakes(kind, namespace, subscribe);
    return validatedList(kind, objects, (object, invalid) => {
      const error = wakes(invalid) ? invalid : retryable(invalid);
      if (!onInvalid) throw error;
      onInvalid(object, error);
    });
  }

  async fetchAll(kind: Kind, selection: Selection): Promise<KubeObject[]> {
    const { kube, namespaces } = this.#scope;
    const objects = await listWithin(kube, namespaces, kind, selection);
    for (const object of objects) this.note(kind, refOf(kind, object.metadata), object);
    return objects;
  }

  note(kind: Kind, ref: string, object: KubeObject | undefined): void {
    if (object && kind.id === 'Secret') this.#scope.masker.addSecret(object);
    this.latest.set(ref, object && this.describe(kind, object.metadata));
  }

  owns({ apiVersion, kind, metadata }: KubeObject): boolean {
    return this.describe({ id: kindId(apiVersion, kind) }, metadata).claim === 'ours';
  }

  describe(kind: Pick<Kind, 'id'>, metadata: Metadata): Existing {
    const { uid, resourceVersion, managedFields, deletionTimestamp } = metadata;
    const { controller, names } = this.#scope;
    const claimant = { controllers: names, ref: this.#subject.ref, uid: this.#subject.metadata.uid };
    return {
      uid,
      resourceVersion,
      managedFields,
      ownerReferences: metadata.ownerReferences?.map((reference) => ({ ...reference })),
      claim: claimOn(metadata, refOf(kind, metadata), claimant),
      controllerUid: controllerOf(metadata)?.uid,
      labelledOwner: labelledOwnerOf(metadata, controller.resource),
      terminating: deletionTimestamp !== undefined,
    };
  }

  #wakes(kind: Kind, namespace: string | undefined, subscribed: boolean): Wakes {
    const scope = this.#scope;
    const hidesStatus = (): boolean =>
      watchedKinds(scope.controller).some(({ id, ignoresStatus }) => id === kind.id && ignoresStatus);
    return (error) => subscribed && scope.watches(kind, namespace) && !(isInStatus(error) && hidesStatus());
  }
}

/** Whether mending the object that this error is about would start a run. */
type Wakes = (error: ReconcileError) => boolean;

/** As `validated`. A permanent failure waits to be woken, so the failure is permanent only if mending the object does that. */
export function validatedOrRetried(kind: Kind, object: KubeObject, wakes: Wakes): KubeObject {
  try {
    return validated(kind, object);
  } catch (error) {
    throw error instanceof ReconcileError && !wakes(error) ? retryable(error) : error;
  }
}

export function isInStatus({ field }: ReconcileError): boolean {
  return /^status\b/.test(field ?? '');
}

function retryable({ reason, message, field, object }: ReconcileError): ReconcileError {
  return new ReconcileError({ reason, message, field, object });
}
