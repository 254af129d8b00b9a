import type { Logger } from 'pino';
import type { Controller } from '../authoring/controller.ts';
import type { KubeClient } from '../kube/client.ts';
import { Consumer, type ConsumerOptions, type Turn } from '../queue/consumer.ts';
import type { RunEnd, RunRecord } from '../queue/records.ts';
import { ReconcileError } from '../resource/errors.ts';
import type { Kind } from '../resource/kind.ts';
import { bookkeepingFor } from './bookkeeping.ts';
import { type Ending, Run, type RunEnvironment, ShutdownError } from './run.ts';

export interface FinishedRun {
  controller: Controller;
  key: string;
  record: RunRecord;
}

export interface WorkerOptions {
  controllers: readonly (Pick<ConsumerOptions, 'controller' | 'ledger' | 'member'> & { settings: unknown })[];
  kube: KubeClient;
  namespaces: readonly string[] | undefined;
  leaseMs: number;
  log: Logger;
  onRun?: ((run: FinishedRun) => void) | undefined;
  /** Measures and traces each run. */
  aroundRun: (
    of: Pick<ConsumerOptions, 'controller' | 'ledger'>,
    turn: Turn,
    run: () => Promise<RunEnd>,
  ) => Promise<RunEnd>;
}

/** Runs the controllers' handlers on keys from the queue. It keeps nothing between runs, so any number may run, or none. */
export class Worker {
  readonly #options: WorkerOptions;
  #consumers: Consumer[] = [];

  constructor(options: WorkerOptions) {
    this.#options = options;
  }

  get running(): number {
    return this.#consumers.reduce((sum, { running }) => sum + running, 0);
  }

  start(): void {
    const { controllers, kube, namespaces, leaseMs, log, aroundRun } = this.#options;
    this.#consumers = controllers.map(({ controller, ledger, member, settings }) => {
      const environment = { controller, kube, namespaces, log, settings, enqueue: this.#enqueue };
      const run = (turn: Turn): Promise<RunEnd> =>
        aroundRun({ controller, ledger }, turn, () => this.#run(environment, member, turn));
      return new Consumer({ controller, ledger, member, leaseMs, run });
    });
  }

  /** Lets runs finish for `graceMs`, then aborts the rest and hands them back to the queue. */
  async stop(graceMs: number): Promise<void> {
    await Promise.all(this.#consumers.map((consumer) => consumer.stop(graceMs, new ShutdownError())));
  }

  async #run(environment: RunEnvironment, { id, version }: ConsumerOptions['member'], turn: Turn): Promise<RunEnd> {
    const { controller } = environment;
    const startedAt = Date.now();
    const run = new Run(environment, turn);
    const ending = await run.execute();
    const end = bookkeepingFor(controller, turn, run, ending, { worker: id, version, startedAt });
    this.#log(run, turn, ending, end);
    this.#options.onRun?.({ controller, key: turn.key, record: end.record });
    return end;
  }

  #log(run: Run, turn: Turn, ending: Ending, { record, timerMs }: RunEnd): void {
    const { result, reason, durationMs, writeCount, causes } = record;
    const quiet = ending.type !== 'failed' && writeCount === 0 && !turn.lease.lost;
    if (quiet && !this.#options.log.isLevelEnabled('debug')) return;
    const fields = {
      result,
      reason,
      durationMs,
      writes: writeCount,
      causes: causes.map(({ type }) => type),
      nextRunMs: timerMs,
    };
    if (turn.lease.lost) return run.log.warn(fields, 'The run lost its lease and will be repeated');
    if (ending.type !== 'failed') return run.log[quiet ? 'debug' : 'info'](fields, 'Reconciled');
    // A stack helps only with an error that nobody meant to throw.
    const { cause, message } = ending.error;
    run.log.error({ ...fields, step: ending.step, err: reason === 'ReconcileFailed' ? cause : undefined }, message);
  }

  readonly #enqueue = async (kind: Kind, key: string, from: string): Promise<void> => {
    const targets = this.#options.controllers.filter(({ controller }) => controller.resource.id === kind.id);
    if (targets.length === 0) {
      const message = `No controller for ${kind.kind} is loaded in this worker, so ctx.enqueue cannot wake one`;
      throw new ReconcileError({ reason: 'UndeclaredKind', message, permanent: true });
    }
    await Promise.all(targets.map(({ ledger }) => ledger.request({ key, cause: { type: 'enqueued', ref: from } })));
  };
}
