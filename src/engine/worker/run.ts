import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Controller, watchedKinds } from '../../model/controller/controller.ts';
import { done, isResult, type Result } from '../../model/controller/outcome.ts';
import { mayBeHeld, wakesOnStatus } from '../../model/controller/selection.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { WorkItem } from '../../queue/consumer.ts';
import { LeaseLostError } from '../../queue/lease.ts';
import type { RunEnd, RunStep } from '../../queue/records.ts';
import { controllerBehind, managerOf } from '../../model/resource/claim.ts';
import { ReconcileError } from '../../model/resource/errors.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { Masker } from '../../toolkit/masking/masker.ts';
import { copyOf } from '../../model/resource/merge-patch.ts';
import { keyOf, type KubeObject, type Metadata, parseKey } from '../../model/resource/object.ts';
import { PAUSED_ANNOTATION } from '../../model/resource/ownership.ts';
import { Cleanup } from './cleanup.ts';
import { RunContext, type Surroundings } from './context.ts';
import { type Ending, endingFor, outcomeOf, suspensionOf } from './ending.ts';
import { sendEvents } from './events.ts';
import { reportOf } from './reporting.ts';
import { Observations } from './observations.ts';
import { fightAfter, fightEventOf, type IntendedWrite } from './fights.ts';
import { Freshness } from './reads/shared-replies.ts';
import type { Sharing } from './reads/sharing.ts';
import { isInStatus, validatedOrRetried } from './reads/reads.ts';
import type { RunScope } from './run-scope.ts';
import { Primary } from './primary.ts';
import { findPrimary, type Found, type Standing } from './selection.ts';
import { type Identity, wasHeldBy } from './vanished.ts';
import { Witness } from './witness.ts';

/** What all runs of one controller in one process share. */
export interface RunEnvironment extends Pick<Surroundings, 'settings' | 'services' | 'enqueue' | 'beforeEffect'> {
  readonly controller: Controller;
  readonly kube: KubeClient;
  readonly log: Logger;
  readonly namespaces: readonly string[] | undefined;
  readonly sharing?: Sharing;
  /** What the controller's start hook has seen. */
  readonly masker?: Masker;
  /** The handlers' clock. Default: the real one. */
  readonly now?: () => number;
  /** The clock that dates the causes of a run. */
  readonly queueTime: () => number;
}

/** One object as a run works on it. A run opens a second if it must also clean up after one that has vanished. */
export interface Opened {
  scope: RunScope;
  primary: Primary;
  ctx: RunContext;
}

/** How long an aborted handler gets to stop, before the run goes on without it. */
const ABORT_GRACE_MS = 1000;

/** One run of one object: read it, call the handler, write its status. */
export class Run {
  readonly writes: IntendedWrite[] = [];
  /** Set once the status is written. */
  contest: ReturnType<typeof fightAfter> = {};
  standing: Standing = 'selected';
  /** The object's generation when the run read it. */
  foundGeneration: number | undefined;
  readonly #freshness: Freshness;
  readonly #environment: RunEnvironment;
  readonly #item: WorkItem;
  readonly #masker: Masker;
  /** For the engine's own requests, which go on after a timeout but not after the lease is lost. */
  readonly #kube: KubeClient;
  readonly #cleanup: Cleanup;
  #log: Logger | undefined;
  #observations: Observations | undefined;
  #opened: Opened | undefined;
  #step: RunStep = 'read';
  #handled = false;
  #over = false;

  constructor(environment: RunEnvironment, item: WorkItem) {
    this.#environment = environment;
    this.#item = item;
    this.#masker = new Masker(environment.masker);
    this.#freshness = new Freshness(item.freshAfter);
    const check = (): void => {
      if (item.lease.lost) throw new LeaseLostError();
    };
    this.#kube = environment.kube.with({
      manager: managerOf(environment.controller.name),
      guard: { signal: item.lease.lossSignal, check },
      onWarning: (message) => this.log.warn(message),
      onCall: ({ kind, name, writes }) => {
        this.#freshness.raise();
        if (writes)
          environment.sharing?.worker.noteWrite(kind, name, { controller: environment.controller, key: item.key });
      },
    });
    this.#cleanup = new Cleanup({
      controller: environment.controller,
      item,
      kube: this.#kube,
      log: () => this.log,
      open: (stored) => this.#open(stored, false, false),
      finalize: ({ primary, ctx }, withChildren) => this.#finalize(primary, ctx, withChildren),
    });
  }

  get log(): Logger {
    const { log, controller } = this.#environment;
    return (this.#log ??= this.#masker.logger(log, { controller: controller.name, object: this.#item.key }));
  }

  get identity(): Identity {
    if (this.#cleanup.identity) return this.#cleanup.identity;
    if (!this.#opened) {
      const { uid, labelled, witness, heldAt, misses } = this.#item.last ?? {};
      return { uid, labelled, witness, heldAt, misses };
    }
    const { controller } = this.#environment;
    const { primary, ctx } = this.#opened;
    const { uid, resourceVersion } = primary.metadata;
    return {
      uid,
      labelled: ctx.labelled.places,
      witness: ctx.witness.state,
      heldAt: controller.finalize && wasHeldBy(primary.stored, controller.finalizer) ? resourceVersion : undefined,
    };
  }

  /** The object's metadata as the run has left it, unless `ctx.update` has changed it behind the run's own copy. */
  get leftAs(): Metadata | undefined {
    const primary = this.#opened?.primary;
    return this.writes.some(({ action, ref }) => ref === primary?.ref && action !== 'status')
      ? undefined
      : primary?.metadata;
  }

  /** Whether the object is being deleted, and is held by finalizers other than the controller's. */
  get lingers(): boolean {
    const { deletionTimestamp, finalizers = [] } = this.#opened?.primary.metadata ?? {};
    const heldByOthers = finalizers.some((name) => name !== this.#environment.controller.finalizer);
    return this.standing === 'selected' && deletionTimestamp !== undefined && heldByOthers;
  }

  /** Hides the Secret values that the run has seen. */
  mask(text: string): string {
    return this.#masker.text(text);
  }

  /** Never rejects. */
  async execute(): Promise<Ending> {
    const ending = await this.#execute().catch((error: unknown) => this.#endingFor(error));
    this.#over = true;
    return ending;
  }

  observedChanges(): RunEnd['observed'] {
    return (this.#observations ?? new Observations(this.#item, false)).changes(this.#handled);
  }

  async #execute(): Promise<Ending> {
    const { key, last, causes } = this.#item;
    const { stored, standing } = await this.#read();
    this.standing = standing;
    this.foundGeneration = stored?.metadata.generation;
    const known = last?.uid === stored?.metadata.uid;
    if (stored && keyOf(stored.metadata) !== key) return { type: 'gone' };
    if (!stored || !known) {
      const ending = await this.#cleanup.after(this.identity, stored);
      if (!stored || ending.type !== 'gone') return ending;
    }
    const isHeld = (): boolean =>
      mayBeHeld(this.#environment.controller, stored.metadata) || (known && !!last?.witness);
    if (standing !== 'selected' && !isHeld()) return { type: 'gone' };
    if (stored.metadata.annotations?.[PAUSED_ANNOTATION] === 'true') return { type: 'paused' };

    const trusted = known && !causes.some(({ verify }) => verify);
    this.#cleanup.identity = undefined;
    const { scope, primary, ctx } = this.#open(stored, trusted, !known && !('status' in stored));
    primary.hasLeft = standing === 'left';
    if (known && last?.witness) ctx.witness.state = trusted ? last.witness : 'unsure';

    let ending =
      suspensionOf(this.#item) ?? (await this.#handle(primary, ctx).catch((error: unknown) => this.#endingFor(error)));
    this.#over = true;
    // It may hold the only record of what the handler did outside, and a failed write resets it.
    const status = this.#environment.controller.finalize && { ...ctx.status };
    if (ending.type !== 'gone') {
      this.#step = 'status';
      ending = await this.#report(ending, stored, ctx).catch((error: unknown) => {
        // What the handler put in the status may be the very thing that was refused, and the refusal must show.
        ctx.draft.reset();
        const refused = this.#endingFor(error);
        return refused.type === 'failed' ? this.#report(refused, stored, ctx).catch(() => refused) : refused;
      });
    }
    this.contest = fightAfter(this.#item, this.writes, this.#environment.queueTime());
    const contested = fightEventOf(this.contest.fight, last?.fight);
    await sendEvents(scope, this.#kube, primary, contested ? [...ctx.events, contested] : ctx.events);
    return primary.missed && this.identity.heldAt ? this.#cleanup.after(this.identity, undefined, status) : ending;
  }

  async #read(): Promise<Found> {
    const { controller, sharing } = this.#environment;
    const stored = (await sharing?.primaryOf(this.#item, this.#freshness)) ?? controller.resource.inMemory;
    return stored
      ? { stored, standing: 'selected' }
      : findPrimary(this.#kube, controller.resource, parseKey(this.#item.key));
  }

  #open(stored: KubeObject, trusted: boolean, firstRun: boolean): Opened {
    if (this.#environment.controller.resource.id === 'Secret') this.#masker.addSecret(stored);
    const observations = (this.#observations = new Observations(this.#item, trusted));
    const check = (): void => this.#check(observations);
    const scope = this.#scope(observations, check);
    const primary = new Primary(scope, this.#kube, stored);
    const surroundings = { ...this.#environment, signal: this.#item.lease.signal, check };
    const ctx = new RunContext(scope, primary, new Witness(scope, primary), surroundings, firstRun);
    this.#over = false;
    return (this.#opened = { scope, primary, ctx });
  }

  async #handle(primary: Primary, ctx: RunContext): Promise<Ending> {
    const { controller } = this.#environment;
    if (primary.isLeaving) return this.#finalize(primary, ctx, !primary.hasLeft);
    const finalizes = this.#finalizes(primary);
    // Before the schema, as an object that fails it can still be deleted.
    await ctx.labelled.record();

    this.#step = 'validate';
    const object = validatedOrRetried(
      controller.resource,
      copyOf(primary.stored),
      (error) => !isInStatus(error) || wakesOnStatus(controller),
    );
    this.#step = 'reconcile';
    if (finalizes && controller.tracksCascade) await ctx.witness.place();
    else if (ctx.witness.state && !ctx.labelled.places) await ctx.witness.release();
    await primary.setFinalizers([controller.finalizer], finalizes);
    return this.#call(() => ctx.deletion.during(() => controller.reconcile?.(object, ctx)));
  }

  #finalizes({ stored }: Primary): boolean {
    const { controller } = this.#environment;
    return controller.finalize !== undefined && (controller.finalizeIf?.(copyOf(stored)) ?? true);
  }

  async #finalize(primary: Primary, ctx: RunContext, withChildren: boolean): Promise<Ending> {
    const { controller } = this.#environment;
    this.#step = 'finalize';
    const isHeld = primary.hasFinalizer(controller.finalizer);
    if (isHeld && (!primary.hasLeft || controller.finalizeOnLeave) && this.#finalizes(primary)) {
      const result = await this.#call(() => controller.finalize?.(copyOf(primary.stored), ctx));
      if (result.type !== 'done') return result;
    }
    if (withChildren) await ctx.deleteLabelledChildren();
    if (ctx.witness.state || ctx.labelled.places || (isHeld && controller.tracksCascade)) await ctx.witness.release();
    await primary.patch(() => ctx.labelled.releasePatch(controller.finalizer));
    // Whatever other finalizers still hold it, this controller is done with it.
    return { type: 'gone' };
  }

  async #call(handler: () => unknown): Promise<Result> {
    const { timeoutMs } = this.#environment.controller;
    const { lease } = this.#item;
    const timeout = setTimeout(
      () => lease.abort(new ReconcileError({ reason: 'Timeout', message: `The run took more than ${timeoutMs} ms` })),
      timeoutMs,
    );
    try {
      this.#check();
      this.#handled = true;
      const result = await new Promise((resolve, reject) => {
        lease.signal.addEventListener('abort', () => void sleep(ABORT_GRACE_MS).then(reject), { once: true });
        Promise.try(handler).then(resolve, reject);
      });
      return isResult(result) ? result : done();
    } catch (error) {
      throw lease.signal.aborted ? lease.signal.reason : error;
    } finally {
      clearTimeout(timeout);
    }
  }

  async #report(ending: Ending, stored: KubeObject, ctx: RunContext): Promise<Ending> {
    const report = reportOf(this.#environment.controller);
    const outcome = outcomeOf(ending, this.#masker);
    if (outcome && report) {
      ctx.readiness.stalled = outcome.type === 'failed' && outcome.permanent;
      if (report(outcome, ctx, stored) !== false) ctx.draft.markObserved();
    } else if (outcome?.type === 'failed') {
      ctx.event({ type: 'Warning', reason: outcome.reason, message: outcome.message });
    }
    // Also after a conflict or at shutdown: the status may hold the only record of what the handler did outside.
    await ctx.draft.save();
    await ctx.readiness.save();
    return ending;
  }

  #endingFor(error: unknown): Ending {
    return endingFor(error, this.#item, this.#step);
  }

  /** `observations` tells which of the run's objects is asking, as a handler may leave work behind after it has returned. */
  #check(observations = this.#observations): void {
    const { lease } = this.#item;
    if (lease.lost || lease.signal.aborted) throw lease.signal.reason;
    if (this.#over || observations !== this.#observations)
      throw new ReconcileError({ reason: 'RunOver', message: 'The run has ended. Await everything that uses ctx' });
  }

  #scope(observations: Observations, check: () => void): RunScope {
    const { controller, namespaces, now = Date.now } = this.#environment;
    const log = (): Logger => this.log;
    return {
      controller,
      names: [
        controller.name,
        ...(controller.replaces ?? []).flatMap(
          (manager) => (typeof manager === 'string' && controllerBehind(manager)) || [],
        ),
      ],
      namespaces,
      observations,
      key: this.#item.key,
      kube: this.#kube.with({ guard: { signal: this.#item.lease.signal, check } }),
      sharing: this.#environment.sharing,
      freshness: this.#freshness,
      now: () => new Date(now()),
      check,
      masker: this.#masker,
      writes: this.writes,
      get log() {
        return log();
      },
      watches: (kind: Kind, namespace) =>
        (kind.id === controller.resource.id || watchedKinds(controller).some(({ id }) => id === kind.id)) &&
        (!namespaces || !namespace || namespaces.includes(namespace)),
    };
  }
}
