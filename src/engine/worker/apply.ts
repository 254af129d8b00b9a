import type { ApplyChoices, ApplyResult, EventOptions } from '../../model/controller/context.ts';
import { requireSelectedChild, watchedView } from '../../model/controller/selection.ts';
import { ONLY_IF_ABSENT } from '../../kube/apply-over.ts';
import type { KubeClient } from '../../kube/client.ts';
import { managerOf } from '../../model/resource/claim.ts';
import { digest } from '../../model/resource/digest.ts';
import { ApiError, hasStatus, ReconcileError } from '../../model/resource/errors.ts';
import { toJson } from '../../model/resource/json.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import type { KubeObject, Manifest, ObjectName } from '../../model/resource/object.ts';
import {
  canReferTo,
  holdsData,
  ORIGIN_ANNOTATION,
  OWNER_ANNOTATION,
  OWNER_UID_LABEL,
  RETAIN_ANNOTATION,
} from '../../model/resource/ownership.ts';
import { checkApplyOptions, invalidOptions } from './apply-options.ts';
import type { Deletion } from './deletion.ts';
import { type Desired, desiredOf } from './desired.ts';
import { isInvalid, makeWay, takeOverLeftover } from './immutable.ts';
import type { LabelledChildren } from './labelled-children.ts';
import type { Existing, Reads } from './reads/reads.ts';
import type { Remover } from './remove.ts';
import { retryOnConflict, type RunScope } from './run-scope.ts';
import { type Primary, PrimaryGoneError } from './primary.ts';
import { takeOverFields } from './take-over.ts';

/** Gets the whole object that a write has stored. Without one, only its metadata is asked for. */
type Receiver = (object: KubeObject) => void;

export interface ApplierParts {
  reads: Reads;
  labelled: LabelledChildren;
  events: EventOptions[];
  remover: Remover;
  deletion: Deletion;
}

/** A run's server-side applies. A child that is as it was last applied costs no request. */
export class Applier {
  readonly #scope: RunScope;
  readonly #primary: Primary;
  readonly #reads: Reads;
  readonly #parts: ApplierParts;
  /** Nothing has run for this object before, so its children most likely do not exist. */
  readonly #firstRun: boolean;
  /** By ref, the hash of what this run has applied. */
  readonly #applied = new Map<string, string>();

  constructor(scope: RunScope, primary: Primary, parts: ApplierParts, firstRun: boolean) {
    this.#scope = scope;
    this.#primary = primary;
    this.#reads = parts.reads;
    this.#parts = parts;
    this.#firstRun = firstRun;
  }

  async apply(kind: Kind, given: Manifest, options?: ApplyChoices, receive?: Receiver): Promise<ApplyResult> {
    const { mode = 'own', ifForeign = 'fail', createOnly = false, retain = false, under } = options ?? {};
    const { observations, masker } = this.#scope;
    const reads = this.#reads;
    // A handler may fill the same object in for its next apply before this one is sent.
    const manifest = toWire(given);
    const name = await reads.locate(kind, manifest.metadata);
    const ref = refOf(kind, name);
    if (options) checkApplyOptions(options, ref);
    const retained = retain || holdsData(kind);
    const labelled = retained || !canReferTo((under ?? this.#primary).metadata, name);
    if (under && (labelled || !reads.owns(under))) throw cannotOwn(under, ref);
    if (retained && options?.ifImmutable === 'replace')
      throw invalidOptions(`Cannot apply ${ref}: it is retained, and ifImmutable: 'replace' would lose its data`, ref);
    const ownership = { controller: this.#scope.controller.name, owner: this.#primary, labelled, retained, under };
    const desired = desiredOf(kind, manifest, name, mode === 'share' ? undefined : ownership);
    if (mode !== 'share') requireSelectedChild(this.#scope.controller, kind, desired.metadata.labels, ref);
    if (kind.id === 'Secret') masker.addSecret(desired);
    const hash = digest(toJson([this.#primary.metadata.uid, desired]));
    this.#refuseSecondApply(ref, hash);

    if (mode === 'share') await reads.subscribeTo(kind, name);
    else if (labelled && !retained) await this.#parts.labelled.record(kind);

    // A child may be outside its kind's selection by a field, and then nothing would tell of its drift.
    const isWatched =
      this.#scope.watches(kind, name.namespace) &&
      (!watchedView(this.#scope.controller, kind) || observations.isDelivered(ref));
    const last = mode !== 'share' && isWatched ? observations.applied(ref) : undefined;
    return retryOnConflict(async (retrying) => {
      let existing: Existing | undefined;
      // No watch traces it back to this owner, so it takes a subscription to hear of its drift.
      if (under) existing = await this.#read(kind, name, true);
      else if (!retrying && reads.latest.has(ref)) existing = reads.latest.get(ref);
      else if (!retrying && reads.latest.lacks(ref)) existing = undefined;
      else if (!retrying && last)
        existing = { uid: last.uid, resourceVersion: last.version, claim: 'ours', terminating: false };
      else if (retrying || !this.#firstRun || mode !== 'own') existing = await this.#read(kind, name, false);

      const mayWrite = async (found: Existing | undefined): Promise<boolean> =>
        !found ||
        mode === 'share' ||
        found.claim === 'ours' ||
        (found.claim === 'former' && (mode === 'adopt' || !this.#primary.metadata.deletionTimestamp)) ||
        (under !== undefined && found.controllerUid === under.metadata.uid) ||
        (mode === 'adopt' && (await this.#isAbandoned(found)));
      // Reading again with a subscription means that the owner is woken when the way is clear.
      if (!(await mayWrite(existing))) existing = await this.#read(kind, name, true);
      const takesBack = existing?.claim === 'former' && mode !== 'share' && (await mayWrite(existing));
      if (existing && createOnly && !takesBack) {
        observations.saw(ref, existing.resourceVersion);
        return 'unchanged';
      }
      if (!(await mayWrite(existing))) {
        if (ifForeign === 'fail') throw notOwned(ref, existing!);
        return this.#write(kind, desiredOf(kind, manifest, name), existing, undefined);
      }

      if (last?.hash === hash && last.version === existing?.resourceVersion) {
        observations.saw(ref, last.version);
        return 'unchanged';
      }
      if (mode === 'share') return this.#write(kind, desired, existing, undefined);

      if (existing && existing.claim !== 'ours' && !existing.controllerUid) await this.#requireLiveOwner();
      const result = await (existing && createOnly
        ? this.#mark(kind, desired, existing)
        : this.#write(kind, desired, existing, hash, receive).catch(async (error: unknown) => {
            if (!existing || options?.ifImmutable !== 'replace' || !isInvalid(error)) throw error;
            await makeWay(this.#scope.kube, this.#parts, kind, desired, existing, options.propagation);
            return this.#write(kind, desired, undefined, hash);
          }));
      if (takesBack)
        this.#parts.events.push({
          reason: 'TakenBack',
          message: `Took back ${ref}, which was made for an owner of this name`,
        });
      return result;
    });
  }

  /** The object may have no owner because ours was orphaned during this run. A new reference would have it collected. */
  async #requireLiveOwner(): Promise<void> {
    if (!this.#primary.metadata.deletionTimestamp && !(await this.#primary.isLive())) throw new PrimaryGoneError();
  }

  /** Makes an object this owner's, and leaves its content alone. */
  async #mark(
    kind: Kind,
    { metadata }: Desired,
    { resourceVersion, ownerReferences = [] }: Existing,
  ): Promise<ApplyResult> {
    const { kube, observations, writes } = this.#scope;
    const ref = refOf(kind, metadata);
    const marks = (names: string[], from: Record<string, string> = {}): object =>
      Object.fromEntries(names.map((name) => [name, from[name] ?? null]));
    const written = await kube.patch(kind, metadata, {
      metadata: {
        resourceVersion,
        labels: marks([OWNER_UID_LABEL], metadata.labels),
        annotations: marks([ORIGIN_ANNOTATION, OWNER_ANNOTATION, RETAIN_ANNOTATION], metadata.annotations),
        ownerReferences: metadata.ownerReferences && [...ownerReferences, ...metadata.ownerReferences],
      },
    });
    observations.wrote(ref, resourceVersion, written.metadata.resourceVersion);
    this.#reads.note(kind, ref, written);
    writes.push({ action: 'changed', ref });
    return 'changed';
  }

  async #isAbandoned({ claim, labelledOwner }: Existing): Promise<boolean> {
    if (claim === 'unclaimed') return true;
    return (
      labelledOwner !== undefined && !(await this.#reads.fetch(this.#scope.controller.resource, labelledOwner, true))
    );
  }

  async #read(kind: Kind, name: ObjectName, subscribe: boolean): Promise<Existing | undefined> {
    await this.#reads.fetch(kind, name, subscribe);
    return this.#reads.latest.get(refOf(kind, name));
  }

  /** Without `hash` the object is shared, and each owner's fields get a manager of their own. */
  async #write(
    kind: Kind,
    desired: Desired,
    existing: Existing | undefined,
    hash: string | undefined,
    receive?: Receiver,
  ): Promise<ApplyResult> {
    const { controller, observations, writes, key } = this.#scope;
    const ref = refOf(kind, desired.metadata);
    const manager = managerOf(controller.name) + (hash ? '' : `/${digest(key)}`);
    const kube = this.#scope.kube.with({ manager });
    if (!existing) await this.#parts.deletion.refuse();
    try {
      const resourceVersion =
        existing && hash ? await this.#takeOver(kube, kind, desired.metadata, existing) : existing?.resourceVersion;
      // With a stale version alone, an apply would bring a deleted object back.
      const send = (version = ONLY_IF_ABSENT): ReturnType<KubeClient['apply']> => {
        const metadata = { ...desired.metadata, uid: existing?.uid, resourceVersion: version };
        return kube.apply(kind, { ...desired, metadata }, { metadataOnly: !receive });
      };
      const { object, created } = await send(resourceVersion).catch(async (error: unknown) =>
        send(await takeOverLeftover(kube, kind, desired, { error, manager, resourceVersion })),
      );
      receive?.(object);
      const { uid, resourceVersion: written } = object.metadata;
      observations.wrote(ref, existing?.resourceVersion ?? null, written, hash ? { uid, hash } : undefined);
      this.#reads.note(kind, ref, object);
      if (written === existing?.resourceVersion) return 'unchanged';
      const action = created ? 'created' : 'changed';
      const managers = { before: existing?.managedFields, after: object.metadata.managedFields };
      writes.push({ action, ref, intent: this.#applied.get(ref)!, managers });
      return action;
    } catch (error) {
      const replaced =
        existing && hasStatus(error, 404, 422) && (error.reason === 'NotFound' || error.field === 'metadata.uid');
      throw replaced
        ? new ApiError({ status: 409, reason: 'Conflict', message: `${ref} was replaced`, object: ref })
        : error;
    }
  }

  async #takeOver(
    kube: KubeClient,
    kind: Kind,
    name: ObjectName,
    { managedFields: entries = [], resourceVersion }: Existing,
  ): Promise<string> {
    const { name: controllerName, replaces } = this.#scope.controller;
    const managedFields =
      replaces && takeOverFields(entries, replaces, managerOf(controllerName), (await kube.require(kind)).apiVersion);
    if (!managedFields) return resourceVersion;
    return (await kube.patch(kind, name, { metadata: { resourceVersion, managedFields } })).metadata.resourceVersion;
  }

  #refuseSecondApply(ref: string, hash: string): void {
    if ((this.#applied.get(ref) ?? hash) !== hash) {
      const message = `${ref} was applied twice in one run. The second would erase the fields of the first: apply it once, whole`;
      throw new ReconcileError({ reason: 'AppliedTwice', message, object: ref });
    }
    this.#applied.set(ref, hash);
  }
}

function cannotOwn({ kind, metadata }: KubeObject, ref: string): ReconcileError {
  const message = `${ref} cannot go under ${kind} ${metadata.name}, which must be this owner's and able to own it`;
  return new ReconcileError({ reason: 'InvalidOwner', message, object: ref });
}

export function notOwned(ref: string, { claim }: Existing): ReconcileError {
  const remedy =
    claim === 'theirs'
      ? "has another owner, or was made by another controller. If that was this one under an earlier name, list its field manager in 'replaces'"
      : "was made by someone else. Remove it, or apply it with mode: 'adopt'";
  return new ReconcileError({ reason: 'NotOwned', message: `${ref} already exists and ${remedy}`, object: ref });
}
