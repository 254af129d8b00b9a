import type { Logger } from 'pino';
import type { Controller } from '../../model/controller/controller.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { RedisConnection } from '../../queue/connection.ts';
import { Consumer, type ConsumerOptions, type WorkItem } from '../../queue/consumer.ts';
import type { RunEnd, RunRecord } from '../../queue/records.ts';
import { Quarantine } from '../../queue/slots.ts';
import { LeaseKeeper } from '../../queue/worker-lease.ts';
import { ReconcileError } from '../../model/resource/errors.ts';
import type { Kind } from '../../model/resource/kind.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { bookkeepingFor } from './bookkeeping.ts';
import { Sharing, WorkerSharing } from './reads/sharing.ts';
import { type Ending, ShutdownError } from './ending.ts';
import { Run, type RunEnvironment } from './run.ts';

export interface FinishedRun {
  controller: Controller;
  key: string;
  record: RunRecord;
}

export interface WorkerOptions extends Pick<ConsumerOptions, 'order'> {
  id: string;
  controllers: readonly (Pick<ConsumerOptions, 'controller' | 'queue' | 'member'> & { settings: unknown })[];
  kube: KubeClient;
  redis: RedisConnection;
  namespaces: readonly string[] | undefined;
  leaseMs: number;
  now: () => number;
  log: Logger;
  onRun?: ((run: FinishedRun) => void) | undefined;
  /** Measures and traces each run. */
  aroundRun: (
    of: Pick<ConsumerOptions, 'controller' | 'queue'>,
    item: WorkItem,
    run: () => Promise<RunEnd>,
  ) => Promise<RunEnd>;
}

/** Runs the controllers' handlers on keys from the queue. Nothing that it keeps is needed, so any number may run, or none. */
export class Worker {
  readonly #options: WorkerOptions;
  readonly #keeper: LeaseKeeper | undefined;
  readonly #sharing = new WorkerSharing();
  readonly #quarantine = new Quarantine();
  /** By controller. */
  readonly #consumers = new Map<string, Consumer>();

  constructor(options: WorkerOptions) {
    const { id, controllers, redis, leaseMs, log } = options;
    this.#options = options;
    if (controllers.length === 0) return;
    // Its thread starts now, so that it is ready by the time that the API server and Redis have been checked.
    this.#keeper = new LeaseKeeper({
      redis: redis.settings,
      worker: id,
      leaseMs,
      controllers: controllers.map(({ controller }) => controller.name),
      onError: (error) => log.error({ err: error }, 'The thread that renews leases has failed, and is started again'),
    });
  }

  get running(): number {
    return this.#consumers.values().reduce((sum, { running }) => sum + running, 0);
  }

  /** What keeps a controller's runs from starting, by controller. */
  problems(): [string, string][] {
    return [...this.#consumers].flatMap(([name, { problem }]) => (problem ? [[name, problem]] : []));
  }

  /** A gateway in this process has seen an edit, whose run may then need no read of its own. */
  offer(controller: Controller, object: KubeObject): void {
    this.#sharing.controllers.get(controller)?.offer(object);
  }

  /** Begins to run one controller's objects. `started` is what its start hook has left. */
  start(
    { controller, queue, member, settings }: WorkerOptions['controllers'][number],
    started?: Pick<RunEnvironment, 'services' | 'masker'>,
  ): void {
    const { kube, namespaces, order, log, now, aroundRun } = this.#options;
    const shared = kube.with({ onWarning: (message) => log.warn({ controller: controller.name }, message) });
    const sharing = new Sharing(this.#sharing, controller, queue, shared);
    const environment = {
      controller,
      kube,
      namespaces,
      log,
      settings,
      sharing,
      now,
      queueTime: (): number => queue.now,
      enqueue: this.#enqueue,
      ...started,
    };
    const run = (item: WorkItem): Promise<RunEnd> =>
      aroundRun({ controller, queue }, item, () => this.#run(environment, member, item));
    const lease = this.#keeper!.leases.get(controller.name)!;
    this.#consumers.set(
      controller.name,
      new Consumer({ controller, queue, member, lease, order, quarantine: this.#quarantine, log, run }),
    );
  }

  /** Lets runs finish for `graceMs`, then aborts the rest and hands them back to the queue. */
  async stop(graceMs: number): Promise<void> {
    await Promise.all(this.#consumers.values().map((consumer) => consumer.stop(graceMs, new ShutdownError())));
    await this.#keeper?.stop();
  }

  async #run(environment: RunEnvironment, { id, version }: ConsumerOptions['member'], item: WorkItem): Promise<RunEnd> {
    const { controller } = environment;
    const startedAt = Date.now();
    const run = new Run(environment, item);
    const ending = await run.execute();
    const end = bookkeepingFor(controller, item, run, ending, {
      worker: id,
      version,
      startedAt,
      now: this.#options.now(),
    });
    this.#log(controller, run, item, ending, end);
    this.#options.onRun?.({ controller, key: item.key, record: end.record });
    return end;
  }

  #log(controller: Controller, run: Run, item: WorkItem, ending: Ending, { record, timerMs }: RunEnd): void {
    const { result, reason, durationMs, writeCount, causes } = record;
    const quiet = ending.type !== 'failed' && writeCount === 0 && !item.lease.lost;
    if (quiet && !this.#options.log.isLevelEnabled('debug')) return;
    const fields = {
      result,
      reason,
      durationMs,
      writes: writeCount,
      causes: causes.map(({ type }) => type),
      nextRunMs: timerMs,
    };
    if (item.lease.lost) return run.log.warn(fields, 'The run lost its lease and will be repeated');
    // This line holds nothing that a handler wrote, so it is spared the masking.
    const names = { controller: controller.name, object: item.key };
    if (ending.type !== 'failed')
      return this.#options.log[quiet ? 'debug' : 'info']({ ...names, ...fields }, 'Reconciled');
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
    await Promise.all(targets.map(({ queue }) => queue.request({ key, cause: { type: 'enqueued', ref: from } })));
  };
}
