import { hasStatus, ReconcileError } from '../../model/resource/errors.ts';
import { refOf } from '../../model/resource/kind.ts';
import { mergePatched } from '../../model/resource/merge-patch.ts';
import type { KubeObject, Metadata } from '../../model/resource/object.ts';
import type { ClientScope, KubeClient } from '../../kube/client.ts';
import { retryOnConflict, type RunScope } from './run-scope.ts';

export class PrimaryGoneError extends ReconcileError {
  constructor() {
    super({ reason: 'Deleted', message: 'The object was deleted during the run' });
  }
}

export type Patch = { metadata?: Partial<Record<keyof Metadata, unknown>> } & Record<string, unknown>;

/** The object being reconciled, as it is stored. Every write to it is conditional on the version last seen. */
export class Primary {
  readonly ref: string;
  /** Never handed to a handler, which could change it. */
  stored: KubeObject<{ status?: unknown }>;
  /** Has the last word on each patch, with `stored` as the patch will find it. */
  amend: (patch: Patch) => Patch | undefined = (patch) => patch;
  /** A write found the object gone, or replaced by another of its name. */
  missed = false;
  /** The object is known to be gone, or is a task's, and writes change only this copy. */
  detached: boolean;
  /** The object is there, and is no longer in the controller's selection. */
  hasLeft = false;
  readonly #scope: RunScope;
  readonly #kube: KubeClient;
  #lastWrite: Promise<unknown> = Promise.resolve();

  /** `kube` outlives the handler's own client, so that a run that timed out can still say so. */
  constructor(scope: RunScope, kube: KubeClient, stored: KubeObject) {
    this.#scope = scope;
    this.#kube = kube;
    this.stored = stored;
    this.detached = scope.controller.resource.inMemory !== undefined;
    this.ref = refOf(scope.controller.resource, stored.metadata);
    scope.observations.saw(this.ref, stored.metadata.resourceVersion);
  }

  get metadata(): Metadata {
    return this.stored.metadata;
  }

  /** The controller is letting go of it, so there may be no later run. */
  get isLeaving(): boolean {
    return this.hasLeft || this.metadata.deletionTimestamp !== undefined;
  }

  hasFinalizer(finalizer: string): boolean {
    return this.metadata.finalizers?.includes(finalizer) ?? false;
  }

  /** Asks the API server whether this very object is still there, and is not being deleted. */
  async isLive(): Promise<boolean> {
    const fresh = await this.#kube.get(this.#scope.controller.resource, this.metadata);
    return fresh?.metadata.uid === this.metadata.uid && !fresh.metadata.deletionTimestamp;
  }

  /** Adds or removes these finalizers, and leaves the others as they are. */
  async setFinalizers(names: readonly string[], present: boolean): Promise<void> {
    await this.patch(() => this.finalizerPatch(names, present));
  }

  finalizerPatch(names: readonly string[], present: boolean): Patch | undefined {
    if (names.every((name) => this.hasFinalizer(name) === present)) return undefined;
    const { finalizers = [], deletionTimestamp } = this.metadata;
    // No finalizer can be added once deletion has begun, and nothing that needs one may be done without it.
    if (present && deletionTimestamp) throw new PrimaryGoneError();
    const others = finalizers.filter((name) => !names.includes(name));
    return { metadata: { finalizers: present ? [...others, ...names] : others } };
  }

  /** Writes the merge patch that `patchFor` works out from `stored`, again after each conflict. Writes take turns. */
  patch(patchFor: () => Patch | undefined, subresource?: string, options?: ClientScope): Promise<boolean> {
    const kube = options ? this.#kube.with(options) : this.#kube;
    const write = this.#lastWrite.then(() =>
      retryOnConflict((retrying) => this.#attempt(kube, patchFor, subresource, retrying)),
    );
    this.#lastWrite = write.catch(() => undefined);
    return write;
  }

  async #attempt(
    kube: KubeClient,
    patchFor: () => Patch | undefined,
    subresource: string | undefined,
    retrying: boolean,
  ): Promise<boolean> {
    const { controller, observations } = this.#scope;
    if (retrying) {
      const fresh = await kube.get(controller.resource, this.metadata);
      if (fresh?.metadata.uid !== this.metadata.uid) throw this.#gone();
      this.stored = fresh;
    }
    const wanted = patchFor();
    const patch = wanted && this.amend(wanted);
    if (!patch) return false;
    if (this.detached) {
      this.stored = mergePatched(this.stored, patch);
      return false;
    }
    const { resourceVersion } = this.metadata;
    const conditional = { ...patch, metadata: { ...patch.metadata, resourceVersion } };
    this.stored = await kube
      .patch(controller.resource, this.metadata, conditional, subresource)
      .catch((error: unknown) => {
        throw hasStatus(error, 404) ? this.#gone() : error;
      });
    observations.wrote(this.ref, resourceVersion, this.metadata.resourceVersion);
    return this.metadata.resourceVersion !== resourceVersion;
  }

  #gone(): PrimaryGoneError {
    this.missed = true;
    return new PrimaryGoneError();
  }
}
