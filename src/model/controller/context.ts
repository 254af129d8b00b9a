import type { Logger } from 'pino';
import type { Condition } from '../resource/conditions.ts';
import type { ReconcileError } from '../resource/errors.ts';
import type { BodyOf, InputOf, Kind, ObjectOf } from '../resource/kind.ts';
import type { KubeObject, Manifest, ObjectName } from '../resource/object.ts';
import type { Fields, Labels } from '../resource/selector.ts';
import type { Call, Caller } from './calls.ts';

/** A name in the namespace of the object being reconciled, or a name with its namespace. */
export type Target = string | ObjectName;

/**
 * `K` if it is among `Allowed`, and otherwise a sentence for the compiler to quote in its error. `K & Allowed` is then
 * empty. It is there for callers whose own `K` is generic, as their argument must fit both branches.
 */
type Declared<K extends Kind, Allowed extends Kind, List extends string> = Kind extends Allowed
  ? K
  : [K] extends [Allowed]
    ? K
    : NoInfer<`Add ${K['kind']} to '${List}' in defineController` | (K & Allowed)>;

export interface GetOptions {
  /** `false`: a later change to what was read does not wake this object. */
  subscribe?: boolean;
}

export interface ListOptions extends GetOptions {
  /** Default: the namespace of the object being reconciled. `'*'` is every namespace. */
  namespace?: string;
  /** A `LabelSelector`, or a value for each label, where `true` asks only that it exists and `false` that it does not. */
  labels?: Labels | undefined;
  /** A field selector. It narrows the reply but not the subscription. */
  fields?: Fields | undefined;
  /** Leave out objects that fail the kind's schema, and hand them to this function. By default they fail the list. */
  onInvalid?: (object: KubeObject, error: ReconcileError) => void;
}

/** Reads the API server live. A failed read throws: `undefined` and `[]` always mean that nothing is there, or nothing that is selected. */
export interface Reader<Readable extends Kind = Kind> {
  get<K extends Kind>(
    this: void,
    kind: Declared<K, Readable, 'reads'>,
    target: Target,
    options?: GetOptions,
  ): Promise<ObjectOf<K> | undefined>;
  list<K extends Kind>(this: void, kind: Declared<K, Readable, 'reads'>, options?: ListOptions): Promise<ObjectOf<K>[]>;
  /** Whether the cluster has this API. A kind that it lacks reads as empty, unless it has other versions of that kind. */
  serves(this: void, kind: Readable): Promise<boolean>;
}

/** Every option of an apply. `ApplyOptions` says which of them go together. */
export interface ApplyChoices {
  /**
   * - `own` (default): the object is new, or this controller made it for an owner of this name. Anything else fails with reason `NotOwned`.
   * - `adopt`: as `own`, but also takes an object that has no controller, or whose labelled owner is gone.
   * - `share`: sets these fields on an object that anyone may own. It is never pruned or deleted with the owner.
   */
  mode?: 'own' | 'adopt' | 'share';
  /** For an object that `mode` may not take. `share` sets the fields and leaves it whose it is. Default: `fail`. */
  ifForeign?: 'fail' | 'share';
  /** For a change that only a new object can have, such as a Job's image. `replace` deletes the old one. Default: `fail`. */
  ifImmutable?: 'fail' | 'replace';
  /** What becomes of the dependents of an object that is replaced. Default: `Background`. */
  propagation?: DeleteOptions['propagation'];
  /** Create the object if it is absent, and never change one that is there, whoever owns it. */
  createOnly?: boolean;
  /** Keep the object when its owner is deleted. Always so for CRDs, Namespaces, volumes and their claims. */
  retain?: boolean;
  /** One of this owner's objects, to be the owner in its place. The new object goes with that one, and is not pruned. */
  under?: KubeObject;
}

/** An option that another would make meaningless is an error. */
export type ApplyOptions = ApplyChoices &
  ({ mode?: 'own' | 'adopt' } | { ifForeign?: undefined; retain?: false; under?: undefined }) &
  ({ createOnly?: false } | { mode?: 'own' | 'share'; ifForeign?: 'share' }) &
  ({ retain?: false } | { under?: undefined }) &
  (
    | { ifImmutable?: 'fail'; propagation?: undefined }
    | { ifImmutable?: 'fail' | 'replace'; mode?: 'own' | 'adopt'; createOnly?: false; retain?: false }
  );

export interface CreateOptions extends Pick<ApplyChoices, 'retain' | 'under'> {
  /** With `generateName`: says which object this is, such as a backup's time. The same key always gives the same name. */
  key?: string;
}

/** A manifest that may leave the end of its name open. */
export type NewManifest<Body = Record<string, unknown>> = Omit<Body, 'status' | 'metadata'> & {
  metadata: Omit<Manifest['metadata'], 'name'> &
    ({ name: string; generateName?: undefined } | { name?: undefined; generateName: string });
};

export type ApplyResult = 'created' | 'changed' | 'unchanged';

export interface DeleteOptions {
  /** Delete the object even if it is not this owner's. */
  foreign?: boolean;
  /** With an object as the target: fail with a conflict if it has changed since it was read. */
  ifUnchanged?: boolean;
  /** Default: `Background`. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  gracePeriodSeconds?: number;
}

/** What a delete asked for the object's children. It is `unknown` if the delete came before the engine could prepare. */
export type Cascade = 'delete' | 'orphan' | 'unknown';

export type DeleteResult = 'deleted' | 'absent' | 'foreign';

export interface PruneOptions extends Pick<ListOptions, 'namespace' | 'labels'>, Pick<DeleteOptions, 'propagation'> {
  /** What should exist, worked out from the spec and not from what this run managed to apply. */
  keep: Iterable<Target>;
  /** Is shown each object that would be deleted, and keeps it by returning `true`. */
  spare?: (object: KubeObject) => boolean;
}

export interface EventOptions {
  /** Default: `Normal`. */
  type?: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

export type StatusOf<K extends Kind> =
  BodyOf<K> extends { status?: infer Status }
    ? unknown extends Status
      ? Record<string, unknown>
      : NonNullable<Status>
    : Record<string, unknown>;

export type ConditionOf<K extends Kind> =
  StatusOf<K> extends { conditions?: (infer C extends { type: string })[] | undefined }
    ? string extends keyof StatusOf<K>
      ? Condition
      : Omit<C, 'lastTransitionTime'> & { lastTransitionTime?: string }
    : Condition;

/** The part of a run that speaks about the object itself. `report` gets only this. */
export interface StatusContext<Primary extends Kind = Kind, Settings = unknown> {
  /**
   * Starts as a copy of the stored status. Change it freely: it is written once, when the run ends, if it differs.
   * A new one that is assigned is copied in, and keeps `conditions` and `observedGeneration` unless it has them.
   */
  status: StatusOf<Primary>;
  /** Adds or replaces the condition of this type in `status`. The engine keeps its timestamps. */
  setCondition(this: void, condition: ConditionOf<Primary>): void;
  removeCondition(this: void, type: string): void;
  /** A Kubernetes Event on the object. A run that changes nothing does not repeat it. */
  event(this: void, event: EventOptions): void;
  /** The time. Use it in place of `new Date()`, so that a test can move it. */
  now(this: void): Date;
  readonly settings: Settings;
  readonly log: Logger;
}

/** What a handler can do. Every write is repeatable, and carries a precondition when the object exists. */
export interface Context<
  Primary extends Kind = Kind,
  Owned extends Kind = Kind,
  Edited extends Kind = Kind,
  Read extends Kind = Kind,
  Settings = unknown,
  Services = unknown,
  Calls extends Call = never,
>
  extends Reader<Primary | Owned | Edited | Read>, StatusContext<Primary, Settings>, Caller<Calls> {
  /** Aborted on timeout, lease loss and shutdown. Pass it to every outside call. */
  readonly signal: AbortSignal;
  /** Aborted once the object turns out to be deleted during `reconcile`. Pass it to waits, but not to an effect's calls. */
  readonly deletionSignal: AbortSignal;
  /** What the controller's `start` returned in this worker. */
  readonly services: Services;

  /** Server-side apply. Give every field that you own, once per run: a field left out is removed. */
  apply<K extends Kind>(
    this: void,
    kind: Declared<K, Owned, 'owns'>,
    manifest: Manifest<InputOf<K>>,
    options?: ApplyOptions,
  ): Promise<ApplyResult>;
  /** Makes a child unless it is there, and gives it as it is stored. It never changes one, so it is safe to repeat. */
  create<K extends Kind>(
    this: void,
    kind: Declared<K, Owned, 'owns'>,
    manifest: NewManifest<InputOf<K>>,
    options?: CreateOptions,
  ): Promise<ObjectOf<K>>;
  /**
   * Reads the object, lets `change` edit it in place, and writes the difference. Retries on conflict. A change to the
   * status of a kind that is only in `owns` needs `patch` on its `/status` in `permissions`.
   */
  update<K extends Kind>(
    this: void,
    kind: Declared<K, Primary | Owned | Edited, 'edits'>,
    target: Target,
    change: (object: ObjectOf<K>) => unknown,
  ): Promise<'changed' | 'unchanged' | 'absent'>;
  /** Asks once for the deletion of an object of this owner's, and does not wait for it. */
  delete<K extends Kind>(
    this: void,
    kind: Declared<K, Owned, 'owns'>,
    target: Target | KubeObject,
    options?: DeleteOptions,
  ): Promise<DeleteResult>;
  /** Of a kind that it only reads, nothing is this owner's. This needs `delete` in `permissions`. */
  delete(
    this: void,
    kind: Read,
    target: Target | KubeObject,
    options: DeleteOptions & { foreign: true },
  ): Promise<DeleteResult>;
  /**
   * Writes an object back as it is, so that it is stored in its CRD's current storage version. For a kind that is only
   * read, this needs `patch` in `permissions`.
   */
  rewrite(this: void, kind: Owned | Edited | Read, target: Target): Promise<void>;
  /** Deletes this owner's objects of a kind, except those in `keep`. Returns what it deleted. */
  prune<K extends Kind>(this: void, kind: Declared<K, Owned, 'owns'>, options: PruneOptions): Promise<ObjectName[]>;
  /** Whether that object is this controller's child of the object being reconciled. */
  owns(this: void, object: KubeObject): boolean;
  /** In `finalize`: whether the delete takes the children along, or orphans them. The controller needs `tracksCascade`. */
  cascade(this: void): Promise<Cascade>;

  /** Wakes another object, whose controller must be loaded in this process. One outside `--namespace` is left alone. */
  enqueue(this: void, kind: Kind, target: Target): Promise<void>;
  /** Writes `status` now, for what must not be lost if the worker dies. */
  saveStatus(this: void): Promise<void>;
  /** Hides a value from this run's logs, conditions and Events. Values of Secrets that it read or wrote already are. */
  mask(this: void, value: string): void;
  /** Keeps a value of a Secret, or a field inside one, readable. User names, hosts and ports already are. `mask` wins. */
  unmask(this: void, value: string): void;
  /** Wraps a change to a system outside Kubernetes. `evenkeel plan` lists `description` and ends the run there. */
  effect<T>(this: void, description: string, change: () => Promise<T>): Promise<T>;
}
