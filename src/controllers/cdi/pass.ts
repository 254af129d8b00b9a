import {
  type ApplyOptions,
  type ApplyResult,
  type Context,
  createSteps,
  type DeleteOptions,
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
import type { CdiContext, OwnedKind } from './relations.ts';

/** One run over an install. It writes as CDI expects, with version labels and Events, and goes on past failures. */
export class Pass {
  readonly ctx: CdiContext;
  readonly steps = createSteps({ reason: 'ApplyFailed', permanent: false });
  /** When the next run is due, if it is for a reason of this one's. */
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

  /** As `ctx.get`, but one list answers for all the installed objects of a kind, and an answer holds for the run. */
  find<K extends OwnedKind>(kind: K, target: ObjectName): Promise<ObjectOf<K> | undefined> {
    const key = `${kind.id}/${target.name}`;
    const look = async (): Promise<KubeObject | undefined> =>
      (await this.installed<OwnedKind>(kind)).find(({ metadata }) => metadata.name === target.name) ??
      this.#anyKind.get(kind, target);
    if (!this.#found.has(key)) this.#found.set(key, look());
    return this.#found.get(key) as Promise<ObjectOf<K> | undefined>;
  }

  async apply(object: Desired, options?: ApplyOptions): Promise<ApplyResult> {
    const { kind, manifest } = object;
    const version = this.ctx.settings.OPERATOR_VERSION;
    const live = await this.find(kind, manifest.metadata);
    const labels = {
      ...inheritedLabels(this.#owner),
      ...manifest.metadata.labels,
      [CREATE_VERSION_LABEL]: live?.metadata.labels?.[CREATE_VERSION_LABEL] ?? version,
    };
    const result = await this.#announce<ApplyResult>(live ? 'Update' : 'Create', describe(object), 'unchanged', () =>
      this.#anyKind.apply(kind, { ...manifest, metadata: { ...manifest.metadata, labels } }, options),
    );
    // A write of its own, since only the reply to the first says whether anything changed.
    if (result === 'changed') {
      await this.#anyKind.update(kind, manifest.metadata, ({ metadata }) => {
        metadata.labels = { ...metadata.labels, [UPDATE_VERSION_LABEL]: version };
      });
    }
    return result;
  }

  /** Kind by kind, so that a role is there before its binding. One object's failure does not stop the others. */
  async applyAll(objects: readonly Desired[], options?: ApplyOptions): Promise<void> {
    for (const alike of Map.groupBy(objects, ({ kind }) => kind).values()) {
      await Promise.all(alike.map((object) => this.steps.attempt(() => this.apply(object, options))));
    }
  }

  async delete(kind: Kind, object: KubeObject, options?: DeleteOptions): Promise<void> {
    if (object.metadata.deletionTimestamp) return;
    await this.#announce(
      'Delete',
      `${kind.kind} ${object.metadata.name}`,
      false,
      async () => (await this.#anyKind.delete(kind, object, options)) === 'deleted',
    );
  }

  runAgainIn(milliseconds: number): void {
    this.requeueAfter = Math.max(0, Math.min(milliseconds, this.requeueAfter ?? Infinity));
  }

  /** Gives a write its Event, unless it comes to `nothing`. */
  async #announce<T>(
    verb: 'Create' | 'Update' | 'Delete',
    what: string,
    nothing: T,
    write: () => Promise<T>,
  ): Promise<T> {
    try {
      const result = await write();
      if (result !== nothing) this.ctx.event({ reason: `${verb}ResourceSuccess`, message: `${verb}d ${what}` });
      return result;
    } catch (error) {
      this.ctx.event({ type: 'Warning', reason: `${verb}ResourceFailed`, message: messageOf(error) });
      throw error;
    }
  }
}
