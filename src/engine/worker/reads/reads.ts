import type { GetOptions, ListOptions, Target } from '../../../model/controller/context.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { isInView, listedNamespace, listView, listWithin, locate } from '../../../kube/reading.ts';
import type { Selection } from '../../../kube/request-path.ts';
import { listTopic, topicLabelsOf } from '../../../queue/topics.ts';
import { watchedKinds } from '../../../model/controller/controller.ts';
import { isSameView, readView, type View, watchedView, watchesAllReads } from '../../../model/controller/selection.ts';
import { type Claim, claimOn } from '../../../model/resource/claim.ts';
import { ReconcileError } from '../../../model/resource/errors.ts';
import { type Kind, kindId, refOf } from '../../../model/resource/kind.ts';
import { isNewerVersion, type KubeObject, type Metadata, type ObjectName } from '../../../model/resource/object.ts';
import { controllerOf, labelledOwnerOf } from '../../../model/resource/ownership.ts';
import { copyOf } from '../../../model/resource/merge-patch.ts';
import { parseSelector, textOf } from '../../../model/resource/selector.ts';
import { validated, validatedList } from '../../../model/resource/validate.ts';
import type { RunScope } from '../run-scope.ts';
import type { Primary } from '../primary.ts';
import { Latest } from './latest.ts';
import { SharedList } from './shared-list.ts';
import type { Place } from './shared-replies.ts';

/** What a write needs to know of the object that is there. Copied, as a handler may change what it was given. */
export interface Existing extends Pick<Metadata, 'uid' | 'resourceVersion' | 'managedFields' | 'ownerReferences'> {
  claim: Claim;
  controllerUid?: string | undefined;
  labelledOwner?: ObjectName | undefined;
  terminating: boolean;
}

/**
 * A run's reads. Each subscribes before it asks, so a change is either in the reply or wakes the object. A handler's
 * `get` and `list` may share a reply with other runs (shared-replies.ts). The engine's own `fetch` and `fetchAll` never do.
 */
export class Reads {
  readonly #scope: RunScope;
  readonly #primary: Primary;
  readonly latest = new Latest((id, { metadata }) => this.describe({ id }, metadata));
  /** By ref, what `ctx.create` has made and nothing has touched since. `ctx.update` starts from that, with no read. */
  readonly created = new Map<string, KubeObject>();
  /** The requests that the handler has made. */
  readonly #asked = new Set<string>();

  constructor(scope: RunScope, primary: Primary) {
    this.#scope = scope;
    this.#primary = primary;
  }

  locate(kind: Kind, target: Target): Promise<ObjectName> {
    return locate(this.#scope.kube, kind, target, this.#primary.metadata.namespace);
  }

  /** The namespace that a list or prune covers. `undefined` is all of them. */
  namespaceFor(kind: Kind, namespace = this.#primary.metadata.namespace): Promise<string | undefined> {
    return listedNamespace(this.#scope.kube, kind, namespace);
  }

  async get(kind: Kind, target: Target, { subscribe = true }: GetOptions = {}): Promise<KubeObject | undefined> {
    const name = await this.locate(kind, target);
    if (subscribe) await this.subscribeTo(kind, name);
    const place = { target: refOf(kind, name), request: kind.versions.join() };
    const object = await this.#seen(kind, name, await this.#shared(place, (kube) => kube.get(kind, name)), true);
    return object && this.validated(kind, copyOf(object), subscribe);
  }

  async serves(kind: Kind): Promise<boolean> {
    const place = { target: 'discovery', request: `${kind.id} ${kind.versions.join()}` };
    return (await this.#shared(place, (kube) => kube.resolve(kind, { fresh: true }))) !== undefined;
  }

  validated(kind: Kind, object: KubeObject, subscribed: boolean): KubeObject {
    return validatedOrRetried(kind, object, this.#wakes(kind, object.metadata.namespace, subscribed));
  }

  /** As `get`, without the schema, and never from a shared reply. */
  async fetchSelected(kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
    await this.subscribeTo(kind, name);
    return this.#seen(kind, name, await this.#scope.kube.get(kind, name), false);
  }

  /** Gives the object whether it is selected or not. */
  async fetch(kind: Kind, name: ObjectName, subscribe: boolean): Promise<KubeObject | undefined> {
    if (subscribe) await this.subscribeTo(kind, name);
    return this.#saw(kind, name, await this.#scope.kube.get(kind, name));
  }

  async subscribeTo(kind: Kind, name: ObjectName): Promise<void> {
    if (this.#scope.watches(kind, name.namespace)) await this.#subscribe(refOf(kind, name));
  }

  async list(
    kind: Kind,
    { subscribe = true, labels, fields, onInvalid, ...options }: ListOptions = {},
  ): Promise<KubeObject[]> {
    const scope = this.#scope;
    const namespace = await this.namespaceFor(kind, options.namespace);
    const selector = parseSelector({ labels, fields });
    const view = readView(scope.controller, kind);
    const covering = topicLabelsOf(selector.requirements);
    const isWatched = subscribe && scope.watches(kind, namespace);
    const topic = isWatched ? listTopic(kind.id, namespace, covering.labels) : undefined;
    if (topic) await this.#subscribe(topic);
    // A topic stands for the objects that gateways watch, so the watch's own selector does not narrow it.
    const isNarrowed =
      !covering.isExact || selector.fieldTerms.length > 0 || !isSameView(view, watchedView(scope.controller, kind));
    const request = JSON.stringify([kind.id, kind.versions, namespace, textOf(selector), view?.map(textOf)]);
    const list = await this.#shared({ target: kind.id, request }, async (kube) => {
      let version: string | undefined;
      const noting = kube.with({
        onList: (listedAt) => (version = version && isNewerVersion(listedAt, version) ? version : listedAt),
      });
      const objects = await listView(noting, scope.namespaces, kind, { namespace, labels, fields }, view);
      return new SharedList(kind.id, objects, version ?? '0', isNarrowed);
    });
    if (kind.id === 'Secret') for (const secret of list.objects) scope.masker.addSecret(secret);
    const isWhole = !view && selector.requirements.length + selector.fieldTerms.length === 0;
    this.latest.addList(request, list, isWhole ? { namespace } : undefined);
    scope.observations.sawList(request, list.versions, topic);
    const wakes = this.#wakes(kind, namespace, subscribe);
    return list.copies(kind, (copy) =>
      validatedList(kind, [copy], (object, invalid) => {
        const error = wakes(invalid) ? invalid : retryable(invalid);
        if (!onInvalid) throw error;
        onInvalid(object, error);
      }),
    );
  }

  async fetchAll(kind: Kind, selection: Selection): Promise<KubeObject[]> {
    const { kube, namespaces } = this.#scope;
    const objects = await listWithin(kube, namespaces, kind, selection);
    for (const object of objects) this.note(kind, refOf(kind, object.metadata), object);
    return objects;
  }

  note(kind: Kind, ref: string, object: KubeObject | undefined): void {
    if (object && kind.id === 'Secret') this.#scope.masker.addSecret(object);
    this.created.delete(ref);
    this.latest.set(ref, object && this.describe(kind, object.metadata));
  }

  owns({ apiVersion, kind, metadata }: KubeObject): boolean {
    return this.describe({ id: kindId(apiVersion, kind) }, metadata).claim === 'ours';
  }

  describe(kind: Pick<Kind, 'id'>, metadata: Metadata): Existing {
    const { uid, resourceVersion, managedFields, deletionTimestamp } = metadata;
    const { controller, names } = this.#scope;
    const claimant = { controllers: names, ref: this.#primary.ref, uid: this.#primary.metadata.uid };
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

  async #subscribe(topic: string): Promise<void> {
    const { observations, freshness } = this.#scope;
    freshness.raise({ stamp: await observations.subscribe(topic) });
  }

  #shared<Value>(place: Place, send: (kube: KubeClient) => Promise<Value>): Promise<Value> {
    const { kube, sharing, freshness } = this.#scope;
    // There may be no later run to put right what a cleanup does.
    if (!sharing || this.#primary.isLeaving) return send(kube);
    this.#scope.check();
    const request = `${place.target} ${place.request}`;
    // A handler that asks again is waiting for something to change.
    if (this.#asked.has(request)) freshness.raise();
    this.#asked.add(request);
    return sharing.read(place, freshness, send);
  }

  /** What a handler sees of a reply. An object outside the selection reads as absent. */
  async #seen(
    kind: Kind,
    name: ObjectName,
    object: KubeObject | undefined,
    mayShare: boolean,
  ): Promise<KubeObject | undefined> {
    const view = readView(this.#scope.controller, kind);
    if (!object || !view || (await this.#isVisible(kind, object, view, mayShare))) return this.#saw(kind, name, object);
    const ref = refOf(kind, name);
    this.#scope.observations.saw(ref, null);
    this.note(kind, ref, object);
    return undefined;
  }

  async #isVisible(kind: Kind, object: KubeObject, view: View & {}, mayShare: boolean): Promise<boolean> {
    const ref = refOf(kind, object.metadata);
    // A handler that took its own child for absent would make it anew, and so overwrite a password that it generated.
    if (ref === this.#primary.ref || this.describe(kind, object.metadata).claim === 'ours') return true;
    const ask = (kube: KubeClient): Promise<boolean> => isInView(kube, kind, object, view);
    if (!mayShare || view.every(({ fieldTerms }) => fieldTerms.length === 0)) return ask(this.#scope.kube);
    const request = JSON.stringify([kind.versions, object.metadata.resourceVersion, view.map(textOf)]);
    return this.#shared({ target: ref, request }, ask);
  }

  #saw(kind: Kind, name: ObjectName, object: KubeObject | undefined): KubeObject | undefined {
    const ref = refOf(kind, name);
    this.#scope.observations.saw(ref, object?.metadata.resourceVersion ?? null);
    this.note(kind, ref, object);
    return object;
  }

  #wakes(kind: Kind, namespace: string | undefined, subscribed: boolean): Wakes {
    const scope = this.#scope;
    const hidesStatus = (): boolean =>
      watchedKinds(scope.controller).some(({ id, ignoresStatus }) => id === kind.id && ignoresStatus);
    const isWatched = (): boolean => scope.watches(kind, namespace) && watchesAllReads(scope.controller, kind);
    return (error) => subscribed && isWatched() && !(isInStatus(error) && hidesStatus());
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
