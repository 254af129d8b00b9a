import type { Logger } from 'pino';
import type {
  ApplyOptions,
  ApplyResult,
  Cascade,
  Context,
  CreateOptions,
  DeleteOptions,
  DeleteResult,
  EventOptions,
  GetOptions,
  ListOptions,
  NewManifest,
  PruneOptions,
  Target,
} from '../../model/controller/context.ts';
import { declaredKinds, requireDeclared } from '../../model/controller/controller.ts';
import type { Condition } from '../../model/resource/conditions.ts';
import { digest } from '../../model/resource/digest.ts';
import { ifAbsent } from '../../model/resource/errors.ts';
import { toJson } from '../../model/resource/json.ts';
import { type Kind, type ObjectOf, refOf } from '../../model/resource/kind.ts';
import { copyOf, mergePatch, toWire } from '../../model/resource/merge-patch.ts';
import { keyOf, type KubeObject, type Manifest, type ObjectName } from '../../model/resource/object.ts';
import { unlessAborted } from '../../toolkit/abort.ts';
import { invalidOptions } from './apply-options.ts';
import { Applier } from './apply.ts';
import { Calls } from './calls.ts';
import { create } from './create.ts';
import { Deletion } from './deletion.ts';
import { LabelledChildren } from './labelled-children.ts';
import { patchWithStatus } from './patch.ts';
import { Readiness } from './readiness.ts';
import { Reads } from './reads/reads.ts';
import { Remover } from './remove.ts';
import { retryOnConflict, type RunScope } from './run-scope.ts';
import { StatusDraft } from './status.ts';
import type { Primary } from './primary.ts';
import type { Witness } from './witness.ts';

/** What a run needs from the process around it. */
export interface Surroundings {
  readonly settings: unknown;
  readonly services?: unknown;
  readonly signal: AbortSignal;
  /** Throws once the run may start nothing new. */
  check(): void;
  enqueue(kind: Kind, key: string, from: string): Promise<void>;
  /** Hears of an outside change before `check` decides whether it may start. */
  beforeEffect?(description: string): void;
}

/** The `ctx` that a handler gets. Its methods are bound, so they can be taken apart from it. */
export class RunContext implements Context {
  readonly draft: StatusDraft;
  readonly readiness: Readiness;
  readonly labelled: LabelledChildren;
  readonly witness: Witness;
  readonly deletion: Deletion;
  readonly events: EventOptions[] = [];
  readonly settings: unknown;
  readonly services: unknown;
  readonly signal: AbortSignal;
  readonly #scope: RunScope;
  readonly #primary: Primary;
  readonly #surroundings: Surroundings;
  readonly #reads: Reads;
  readonly #applier: Applier;
  readonly #remover: Remover;

  constructor(scope: RunScope, primary: Primary, witness: Witness, surroundings: Surroundings, firstRun: boolean) {
    this.#scope = scope;
    this.#primary = primary;
    this.#surroundings = surroundings;
    this.settings = surroundings.settings;
    this.services = surroundings.services;
    this.signal = surroundings.signal;
    this.draft = new StatusDraft(scope, primary);
    this.#reads = new Reads(scope, primary);
    this.readiness = new Readiness(scope, primary);
    this.witness = witness;
    this.labelled = new LabelledChildren(scope, primary, witness);
    this.deletion = new Deletion(primary);
    this.#remover = new Remover(scope, primary, this.#reads);
    const { labelled, events, deletion } = this;
    const parts = { reads: this.#reads, remover: this.#remover, labelled, events, deletion };
    this.#applier = new Applier(scope, primary, parts, firstRun);
  }

  get status(): Record<string, unknown> {
    return this.draft.status;
  }

  set status(status: Record<string, unknown>) {
    this.draft.replace(status);
  }

  get deletionSignal(): AbortSignal {
    return this.deletion.signal;
  }

  get log(): Logger {
    return this.#scope.log;
  }

  get = async <K extends Kind>(kind: K, target: Target, options?: GetOptions): Promise<ObjectOf<K> | undefined> =>
    this.#unlessAborted(this.#reads.get(this.#readable(kind), target, options));

  list = async <K extends Kind>(kind: K, options?: ListOptions): Promise<ObjectOf<K>[]> =>
    this.#unlessAborted(this.#reads.list(this.#readable(kind), options));

  serves = async (kind: Kind): Promise<boolean> => this.#unlessAborted(this.#reads.serves(kind));

  apply = async (kind: Kind, manifest: Manifest<unknown>, options?: ApplyOptions): Promise<ApplyResult> =>
    this.#unlessAborted(this.#applier.apply(this.#owned(kind), manifest, options));

  create = async <K extends Kind>(
    kind: K,
    manifest: NewManifest<unknown>,
    options?: CreateOptions,
  ): Promise<ObjectOf<K>> => {
    const parts = { reads: this.#reads, applier: this.#applier, primary: this.#primary, labelled: this.labelled };
    return this.#unlessAborted(create(parts, this.#owned(kind), manifest, options));
  };

  evict: Calls['evict'] = (...args) => this.#unlessAborted(this.#calls.evict(...args));
  exec: Calls['exec'] = (...args) => this.#unlessAborted(this.#calls.exec(...args));
  logs: Calls['logs'] = (...args) => this.#unlessAborted(this.#calls.logs(...args));
  scale: Context['scale'] = (kind: unknown, ...args) => this.#unlessAborted(this.#calls.scale(kind as Kind, ...args));
  ask: Context['ask'] = (kind: unknown, question) =>
    this.#unlessAborted(this.#calls.ask(kind as Kind, question)) as never;

  delete = async (kind: Kind, target: Target | KubeObject, options?: DeleteOptions): Promise<DeleteResult> =>
    this.#unlessAborted(
      this.#remover.delete(options?.foreign ? this.#readable(kind) : this.#owned(kind), target, options),
    );

  rewrite = async (kind: Kind, target: Target): Promise<void> => {
    const name = await this.#reads.locate(this.#readable(kind), target);
    // An empty patch can overwrite nothing, so it needs no precondition.
    await this.#scope.kube.patch(kind, name, {}).catch(ifAbsent);
  };

  prune = async (kind: Kind, options: PruneOptions): Promise<ObjectName[]> =>
    this.#unlessAborted(this.#remover.prune(this.#owned(kind), options));

  update = async <K extends Kind>(
    kind: K,
    target: Target,
    change: (object: ObjectOf<K>) => unknown,
  ): Promise<'changed' | 'unchanged' | 'absent'> => {
    const { kube, observations, masker, writes, controller } = this.#scope;
    requireDeclared(
      this.#scope.controller,
      kind,
      [controller.resource, ...controller.owns, ...controller.edits],
      'edits',
    );
    const name = await this.#reads.locate(kind, target);
    const ref = refOf(kind, name);
    return retryOnConflict(async () => {
      const created = this.#reads.created.get(ref);
      this.#reads.created.delete(ref);
      const stored = created ?? (await this.#unlessAborted(this.#reads.fetchSelected(kind, name)));
      if (!stored) return 'absent';
      const shown = this.#reads.validated(kind, stored, true);
      const before = toWire(shown);
      const edited = copyOf(shown);
      await change(edited);
      if (kind.id === 'Secret') masker.addSecret(edited);
      const patch = mergePatch(before, toWire(edited));
      // With no write, nothing would show that the object has changed since it was created.
      if (!patch) return created ? this.update(kind, target, change) : 'unchanged';

      const { resourceVersion } = stored.metadata;
      const written = await patchWithStatus(kube, kind, stored, patch).catch(ifAbsent);
      this.#reads.note(kind, ref, written);
      if (!written) return 'absent';
      if (written.metadata.resourceVersion === resourceVersion) return 'unchanged';
      // A change to the object itself is an edit like any other, and gets its run, unless it is only to its status.
      if (ref !== this.#primary.ref || Object.keys(patch).join() === 'status')
        observations.wrote(ref, resourceVersion, written.metadata.resourceVersion);
      const managers = { before: stored.metadata.managedFields, after: written.metadata.managedFields };
      writes.push({ action: 'changed', ref, intent: digest(toJson(patch)), managers });
      return 'changed';
    });
  };

  now = (): Date => this.#scope.now();

  owns = (object: KubeObject): boolean => this.#reads.owns(object);

  cascade = async (): Promise<Cascade> => {
    if (!this.#scope.controller.tracksCascade)
      throw invalidOptions('ctx.cascade needs "tracksCascade: true" in defineController');
    if (this.#primary.hasLeft) return 'orphan';
    if (!this.#primary.metadata.deletionTimestamp)
      throw invalidOptions('ctx.cascade is for finalize: this object is not being deleted');
    return this.#unlessAborted(this.witness.cascade());
  };

  enqueue = async (kind: Kind, target: Target): Promise<void> => {
    const name = await this.#reads.locate(kind, target);
    this.#surroundings.check();
    // No gateway would see such an object again, not even to take a finalizer off it.
    if (name.namespace && this.#scope.namespaces?.includes(name.namespace) === false) return;
    await this.#unlessAborted(this.#surroundings.enqueue(kind, keyOf(name), this.#primary.ref));
  };

  effect = async <T>(description: string, change: () => Promise<T>): Promise<T> => {
    await this.deletion.refuse();
    this.#surroundings.beforeEffect?.(description);
    this.#surroundings.check();
    try {
      return await this.deletion.finish(change);
    } finally {
      // The outside system may have changed the cluster.
      this.#scope.freshness.raise();
    }
  };

  saveStatus = async (): Promise<void> => {
    this.#surroundings.check();
    await this.draft.save();
  };

  setCondition = (condition: Condition): void => {
    if (condition.type === 'Ready') this.readiness.ready = { ...condition };
    this.draft.setCondition(condition);
  };

  removeCondition = (type: string): void => this.draft.removeCondition(type);
  event = (event: EventOptions): void => void this.events.push(event);
  mask = (value: string): void => this.#scope.masker.add(value);
  unmask = (value: string): void => this.#scope.masker.allow(value);

  async deleteLabelledChildren(): Promise<void> {
    const warning = await this.labelled.delete(this.#reads, this.#remover);
    if (!warning) return;
    this.log.warn(warning.message);
    this.event(warning);
  }

  /** Waits on Redis and on discovery are shared and cannot be cancelled, but an aborted handler must not sit in one. */
  #unlessAborted<T>(work: Promise<T>): Promise<T> {
    return unlessAborted(work, this.signal);
  }

  get #calls(): Calls {
    return new Calls(this.#scope, { reads: this.#reads, deletion: this.deletion, effect: this.effect });
  }

  #readable(kind: Kind): Kind {
    return requireDeclared(this.#scope.controller, kind, declaredKinds(this.#scope.controller), 'reads');
  }

  #owned(kind: Kind): Kind {
    return requireDeclared(this.#scope.controller, kind, this.#scope.controller.owns, 'owns');
  }
}
