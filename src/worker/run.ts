import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Controller, watchedKinds } from '../authoring/controller.ts';
import { done, isResult, type Outcome, type Result } from '../authoring/outcome.ts';
import { reportReady } from '../authoring/ready.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Turn } from '../queue/consumer.ts';
import { LeaseLostError } from '../queue/lease.ts';
import type { RunEnd, RunStep, Summary, Write } from '../queue/records.ts';
import { messageOf, ReconcileError } from '../resource/errors.ts';
import type { Kind } from '../resource/kind.ts';
import { Masker } from '../resource/masker.ts';
import { copyOf } from '../resource/merge-patch.ts';
import { keyOf, type KubeObject, parseKey } from '../resource/object.ts';
import { CHILDREN_FINALIZER, PAUSED_ANNOTATION } from '../resource/ownership.ts';
import { isResource } from '../resource/resource.ts';
import { validated } from '../resource/validate.ts';
import { managerOf } from './apply.ts';
import { RunContext, type Surroundings } from './context.ts';
import { sendEvents } from './events.ts';
import { labelledKindsOf, remainsOf } from './labelled-children.ts';
import { Memory } from './memory.ts';
import { isConflict, type RunScope } from './run-scope.ts';
import { Subject, SubjectGoneError } from './subject.ts';

/** What all runs of one controller in one process share. */
export interface RunEnvironment extends Pick<Surroundings, 'settings' | 'enqueue' | 'beforeEffect'> {
  readonly controller: Controller;
  readonly kube: KubeClient;
  readonly log: Logger;
  readonly namespaces: readonly string[] | undefined;
}

export class ShutdownError extends ReconcileError {
  constructor() {
    super({ reason: 'ShuttingDown', message: 'The worker is stopping' });
  }
}

/** How a run ended, before the queue's bookkeeping. */
export type Ending =
  | { type: 'gone' | 'paused' | 'handedBack' | 'conflict' }
  | Result
  | { type: 'failed'; error: ReconcileError; step: RunStep; suspended?: boolean };

/** Once is any crash or kill. Twice in a row, this object may be the cause. */
const SUSPECT_INTERRUPTIONS = 2;
/** A conflict is not a failure, unless it never clears. */
const MAX_CONFLICTS = 10;
/** How long an aborted handler gets to stop, before the run goes on without it. */
const ABORT_GRACE_MS = 1000;

/** One run of one object: read it, call the handler, write its status. */
export class Run {
  readonly writes: Write[] = [];
  readonly #environment: RunEnvironment;
  readonly #turn: Turn;
  readonly #masker = new Masker();
  /** For the engine's own requests, which go on after a timeout but not after the lease is lost. */
  readonly #kube: KubeClient;
  #log: Logger | undefined;
  #memory: Memory | undefined;
  #subject: Subject | undefined;
  #step: RunStep = 'read';
  #handled = false;
  #over = false;

  constructor(environment: RunEnvironment, turn: Turn) {
    this.#environment = environment;
    this.#turn = turn;
    const check = (): void => {
      if (turn.lease.lost) throw new LeaseLostError();
    };
    this.#kube = environment.kube.with({
      manager: managerOf(environment.controller.name),
      guard: { signal: turn.lease.lossSignal, check },
      onWarning: (message) => this.log.warn(message),
    });
  }

  get log(): Logger {
    const { log, controller } = this.#environment;
    return (this.#log ??= this.#masker.logger(log, { controller: controller.name, object: this.#turn.key }));
  }

  /** What must be remembered of the object in case it vanishes. */
  get identity(): Pick<Summary, 'uid' | 'labelled'> {
    const subject = this.#subject;
    const { uid, labelled } = this.#turn.last ?? {};
    return subject ? { uid: subject.metadata.uid, labelled: labelledKindsOf(subject) } : { uid, labelled };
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

  memoryChanges(): Pick<RunEnd, 'remember' | 'forget'> {
    return (this.#memory ?? new Memory(this.#turn, false)).changes(this.#handled);
  }

  async #execute(): Promise<Ending> {
    const { controller } = this.#environment;
    const { key, last, causes } = this.#turn;
    // A key from an owner reference or `ctx.enqueue` may be no object's name, or a second spelling of one.
    const stored = await this.#kube.get(controller.resource, parseKey(key)).catch((error: unknown) => {
      if (error instanceof ReconcileError && error.reason === 'InvalidName') return undefined;
      throw error;
    });
    if (!stored || keyOf(stored.metadata) !== key) {
      const remains = last && remainsOf(parseKey(key), last);
      if (remains) await this.#open(remains, false, false).ctx.deleteLabelledChildren();
      return { type: 'gone' };
    }
    if (stored.metadata.annotations?.[PAUSED_ANNOTATION] === 'true') return { type: 'paused' };
    if (controller.resource.id === 'Secret') this.#masker.addSecret(stored);

    const known = last?.uid === stored.metadata.uid;
    const trusted = known && !causes.some(({ verify }) => verify);
    const { scope, subject, ctx } = this.#open(stored, trusted, !known && !('status' in stored));

    let ending =
      this.#suspension() ?? (await this.#handle(subject, ctx).catch((error: unknown) => this.#endingFor(error)));
    this.#over = true;
    if (ending.type !== 'gone') {
      this.#step = 'status';
      ending = await this.#report(ending, stored, ctx).catch((error: unknown) => {
        // What the handler put in the status may be the very thing that was refused, and the refusal must show.
        ctx.draft.reset();
        const refused = this.#endingFor(error);
        return refused.type === 'failed' ? this.#report(refused, stored, ctx).catch(() => refused) : refused;
      });
    }
    await sendEvents(scope, this.#kube, subject, ctx.events);
    return ending;
  }

  #open(
    stored: KubeObject,
    trusted: boolean,
    firstRun: boolean,
  ): { scope: RunScope; subject: Subject; ctx: RunContext } {
    const scope = this.#scope((this.#memory = new Memory(this.#turn, trusted)));
    const subject = (this.#subject = new Subject(scope, this.#kube, stored));
    const surroundings = { ...this.#environment, signal: this.#turn.lease.signal, check: () => this.#check() };
    return { scope, subject, ctx: new RunContext(scope, subject, surroundings, firstRun) };
  }

  async #handle(subject: Subject, ctx: RunContext): Promise<Ending> {
    const { controller } = this.#environment;
    const finalizes = controller.finalize !== undefined && (controller.finalizeIf?.(copyOf(subject.stored)) ?? true);
    if (subject.metadata.deletionTimestamp) return this.#finalize(subject, ctx, finalizes);

    this.#step = 'validate';
    const object = validated(controller.resource, copyOf(subject.stored));
    this.#step = 'reconcile';
    await subject.setFinalizers([controller.finalizer], finalizes);
    return this.#call(() => controller.reconcile?.(object, ctx));
  }

  async #finalize(subject: Subject, ctx: RunContext, finalizes: boolean): Promise<Ending> {
    const { controller } = this.#environment;
    this.#step = 'finalize';
    if (finalizes && subject.hasFinalizer(controller.finalizer)) {
      const result = await this.#call(() => controller.finalize?.(copyOf(subject.stored), ctx));
      if (result.type !== 'done') return result;
    }
    if (subject.hasFinalizer(CHILDREN_FINALIZER)) await ctx.deleteLabelledChildren();
    await subject.setFinalizers([controller.finalizer, CHILDREN_FINALIZER], false);
    // Whatever other finalizers still hold it, this controller is done with it.
    return { type: 'gone' };
  }

  async #call(handler: () => unknown): Promise<Result> {
    const { timeoutMs } = this.#environment.controller;
    const { lease } = this.#turn;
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
    const { controller } = this.#environment;
    const report =
      controller.report ?? (controller.reconcile && isResource(controller.resource) ? reportReady : undefined);
    const outcome = this.#outcomeOf(ending);
    if (outcome && report) {
      if (report(outcome, ctx, stored) !== false) ctx.draft.markObserved();
    } else if (outcome?.type === 'failed') {
      ctx.event({ type: 'Warning', reason: outcome.reason, message: outcome.message });
    }
    // Also after a conflict or at shutdown: the status may hold the only record of what the handler did outside.
    await ctx.draft.save();
    return ending;
  }

  #outcomeOf(ending: Ending): Outcome | undefined {
    if (ending.type === 'done' || ending.type === 'waiting')
      return { ...ending, message: this.#masker.text(ending.message) };
    if (ending.type !== 'failed') return undefined;
    const { reason, message, permanent } = ending.error;
    return { type: 'failed', reason, message: this.#masker.text(message), permanent, error: ending.error };
  }

  #endingFor(error: unknown): Ending {
    if (error instanceof ShutdownError || error instanceof LeaseLostError) return { type: 'handedBack' };
    const overtaken = error instanceof SubjectGoneError || isConflict(error);
    if (overtaken && (this.#turn.last?.conflicts ?? 0) < MAX_CONFLICTS) return { type: 'conflict' };
    const named =
      error instanceof ReconcileError
        ? error
        : new ReconcileError({ reason: 'ReconcileFailed', message: messageOf(error), cause: error });
    return { type: 'failed', error: named, step: this.#step };
  }

  /** An object whose runs keep dying with their worker sits out a backoff, so that it cannot take down one after another. */
  #suspension(): Ending | undefined {
    const { interruptions, causes } = this.#turn;
    if (interruptions < SUSPECT_INTERRUPTIONS || !causes.some(({ type }) => type === 'interrupted')) return undefined;
    const message = `The worker died, or stalled past its lease, during each of this object's last ${interruptions} runs`;
    return {
      type: 'failed',
      error: new ReconcileError({ reason: 'WorkerLost', message }),
      step: 'reconcile',
      suspended: true,
    };
  }

  #check(): void {
    const { lease } = this.#turn;
    if (lease.lost || lease.signal.aborted) throw lease.signal.reason;
    if (this.#over)
      throw new ReconcileError({ reason: 'RunOver', message: 'The run has ended. Await everything that uses ctx' });
  }

  #scope(memory: Memory): RunScope {
    const { controller, namespaces } = this.#environment;
    const log = (): Logger => this.log;
    return {
      controller,
      namespaces,
      memory,
      key: this.#turn.key,
      kube: this.#kube.with({ guard: { signal: this.#turn.lease.signal, check: () => this.#check() } }),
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
