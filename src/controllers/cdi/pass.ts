import {
  ApiError,
  type ApplyOptions,
  type ApplyResult,
  type Context,
  createSteps,
  type DeleteOptions,
  Deployment,
  type Kind,
  type KubeObject,
  messageOf,
  type Metadata,
  type ObjectName,
  type ObjectOf,
} from 'evenkeel';
import {
  CREATE_VERSION_LABEL,
  describe,
  type Desired,
  inheritedLabels,
  UPDATE_VERSION_LABEL,
} from './desired/object.ts';
import { isAbandoned, isOurs } from './ownership.ts';
import type { CdiContext, OwnedKind } from './relations.ts';

type Placement = { retain: true } | { under: KubeObject } | { mode: 'adopt' };

/**
 * The state of one reconcile. Its writes add the version labels and Events that CDI expects, and `steps` collects
 * failures.
 */
export class Pass {
  readonly ctx: CdiContext;
  readonly steps = createSteps({ reason: 'ApplyFailed', permanent: false });
  /** The delay before the next run in milliseconds, if this run has asked for one. */
  requeueAfter: number | undefined;
  /** For kinds that are known only at run time. */
  readonly #anyKind: Context;
  readonly #owner: Metadata;
  readonly #installed = new Map<Kind, Promise<KubeObject[]>>();
  readonly #found = new Map<string, Promise<KubeObject | undefined>>();

  constructor(owner: Metadata, ctx: CdiContext) {
    this.ctx = ctx;
    this.#anyKind = ctx as unknown as Context;
    this.#owner = owner;
  }

  /** The objects of a kind that some install created, as they were when this run first asked. */
  installed<K extends OwnedKind>(kind: K): Promise<ObjectOf<K>[]> {
    const options = { namespace: this.ctx.settings.CDI_NAMESPACE, labels: { [CREATE_VERSION_LABEL]: true as const } };
    if (!this.#installed.has(kind)) this.#installed.set(kind, this.#anyKind.list(kind, options));
    return this.#installed.get(kind) as Promise<ObjectOf<K>[]>;
  }

  async isRunning(): Promise<boolean> {
    return (await this.installed(Deployment)).length > 0;
  }

  /** Like `ctx.get`, but it uses one list for all installed objects of a kind, and caches each answer for the run. */
  find<K extends OwnedKind>(kind: K, target: ObjectName): Promise<ObjectOf<K> | undefined> {
    const key = `${kind.id}/${target.name}`;
    const look = async (): Promise<KubeObject | undefined> =>
      (await this.installed<OwnedKind>(kind)).find(({ metadata }) => metadata.name === target.name) ??
      this.#anyKind.get(kind, target);
    if (!this.#found.has(key)) this.#found.set(key, look());
    return this.#found.get(key) as Promise<ObjectOf<K> | undefined>;
  }

  /** Takes the object back if an earlier install left it behind. */
  async apply(object: Desired, given?: Placement): Promise<ApplyResult> {
    const { kind, manifest } = object;
    const version = this.ctx.settings.OPERATOR_VERSION;
    const live = await this.find(kind, manifest.metadata);
    // Once the resource is being deleted, an object without an owner may be one that this very delete has orphaned.
    const takesBack = live && isAbandoned(live, this.ctx) && !this.#owner.deletionTimestamp;
    const options: ApplyOptions | undefined = takesBack ? { ...given, mode: 'adopt' } : given;
    const labels = {
      ...inheritedLabels(this.#owner),
      ...manifest.metadata.labels,
      [CREATE_VERSION_LABEL]: live?.metadata.labels?.[CREATE_VERSION_LABEL] ?? version,
    };
    const result = await this.#writeWithEvent<ApplyResult>(
      live ? 'Update' : 'Create',
      describe(object),
      'unchanged',
      () => this.#anyKind.apply(kind, { ...manifest, metadata: { ...manifest.metadata, labels } }, options),
    );
    // The label needs a second write, because only the reply to the apply says whether anything changed.
    if (result === 'changed') {
      await this.#anyKind.update(kind, manifest.metadata, ({ metadata }) => {
        metadata.labels = { ...metadata.labels, [UPDATE_VERSION_LABEL]: version };
      });
    }
    return result;
  }

  /**
   * Applies one kind at a time, so that a role exists before its binding. One object's failure does not stop the
   * others.
   */
  async applyAll(objects: readonly Desired[], options?: Placement): Promise<void> {
    for (const ofOneKind of Map.groupBy(objects, ({ kind }) => kind).values()) {
      await Promise.all(ofOneKind.map((object) => this.steps.attempt(() => this.apply(object, options))));
    }
  }

  async delete(kind: Kind, object: KubeObject, options?: DeleteOptions): Promise<void> {
    if (object.metadata.deletionTimestamp) return;
    await this.#writeWithEvent(
      'Delete',
      `${kind.kind} ${object.metadata.name}`,
      false,
      async () => (await this.#anyKind.delete(kind, object, options)) === 'deleted',
    );
  }

  /** Deletes one of an install's objects, unless somebody else's has its name. */
  async remove(kind: OwnedKind, name: ObjectName, options?: DeleteOptions): Promise<void> {
    const live = await this.find(kind, name);
    if (!live || !isOurs(live, this.ctx)) return;
    await this.delete(kind, live, { ...options, foreign: !this.ctx.owns(live) });
  }

  runAgainIn(milliseconds: number): void {
    this.requeueAfter = Math.max(0, Math.min(milliseconds, this.requeueAfter ?? Infinity));
  }

  /** Makes a write and records an Event for it. There is no Event if the result is `noChange`. */
  async #writeWithEvent<T>(
    verb: 'Create' | 'Update' | 'Delete',
    what: string,
    noChange: T,
    write: () => Promise<T>,
  ): Promise<T> {
    try {
      const result = await write();
      if (result !== noChange) this.ctx.event({ reason: `${verb}ResourceSuccess`, message: `${verb}d ${what}` });
      return result;
    } catch (error) {
      // Neither a conflict nor a worker that is stopping is a failure of the write: the engine runs the resource again.
      const isRepeated = (error instanceof ApiError && error.status === 409) || this.ctx.signal.aborted;
      if (!isRepeated) this.ctx.event({ type: 'Warning', reason: `${verb}ResourceFailed`, message: messageOf(error) });
      throw error;
    }
  }
}
