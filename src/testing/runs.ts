import type { Engine } from '../engine/engine.ts';
import type { KubeClient } from '../kube/client.ts';
import { type Controller, isQueued } from '../model/controller/controller.ts';
import { findCondition } from '../model/resource/conditions.ts';
import { SetupError } from '../model/resource/errors.ts';
import { type Kind, type ObjectOf, refOf } from '../model/resource/kind.ts';
import { keyOf, type KubeObject } from '../model/resource/object.ts';
import type { StandardStatus } from '../model/resource/resource.ts';
import type { RedisConnection } from '../queue/connection.ts';
import type { Cause, RunRecord } from '../queue/records.ts';
import { WorkQueue } from '../queue/work-queue.ts';
import { toYaml } from '../toolkit/yaml.ts';
import { ClusterObjects, type Named, nameOf } from './objects.ts';
import { until, type WaitOptions } from './wait.ts';
import { caughtUp, isRunning } from './watches.ts';

type WithStatus = KubeObject<{ status?: StandardStatus }>;

/** How a test follows the controllers' work: it waits for objects, asks for runs and reads their records. */
export class ClusterRuns extends ClusterObjects {
  /** @internal */
  readonly redis: RedisConnection;
  /** The log lines of every engine started by `run`. */
  readonly logs: string[] = [];
  /** @internal */
  protected readonly queues: ReadonlyMap<Controller, WorkQueue>;
  /** Those that `run` has started. @internal */
  protected readonly engines: Engine[] = [];

  /** @internal */
  constructor(kube: KubeClient, redis: RedisConnection, controllers: readonly Controller[]) {
    super(kube);
    this.redis = redis;
    this.queues = new Map(
      controllers.filter(isQueued).map((controller) => [controller, new WorkQueue(redis, controller)]),
    );
  }

  /** Waits until the object exists and passes `test`. A failure prints the object and its recent runs. */
  waitFor<K extends Kind>(
    kind: K,
    target: Named,
    test: (object: ObjectOf<K>) => unknown = () => true,
    options?: WaitOptions,
  ): Promise<ObjectOf<K>> {
    const probe = async (): Promise<ObjectOf<K> | false> => {
      const object = await this.get(kind, target);
      return object !== undefined && Boolean(await test(object)) && object;
    };
    return until(probe, () => this.describe(kind, target), options);
  }

  /** Waits until `Ready` is `True`, or has the given reason, for the object's current generation. */
  ready<K extends Kind>(
    kind: K,
    target: Named,
    { reason, ...options }: WaitOptions & { reason?: string } = {},
  ): Promise<ObjectOf<K>> {
    return this.waitFor(
      kind,
      target,
      (object: WithStatus) => {
        const ready = findCondition(object, 'Ready');
        return isObserved(object) && (reason ? ready?.reason === reason : ready?.status === 'True');
      },
      options,
    );
  }

  /** Waits until the object has run for its current generation and for all earlier changes, and no run is queued or under way. */
  async settled<K extends Kind>(kind: K, target: Named, options?: WaitOptions): Promise<ObjectOf<K>> {
    await this.#caughtUp(kind, options);
    return this.waitFor(
      kind,
      target,
      async (object: WithStatus) => {
        const runs = await this.runs(kind, target);
        const { queued, runningSince } = await this.queue(kind).inspect.stateOf(keyOf(object.metadata));
        if (runs.length === 0 || !isObserved(object) || queued || runningSince) return false;
        return (await this.get(kind, target))?.metadata.resourceVersion === object.metadata.resourceVersion;
      },
      options,
    );
  }

  async gone(kind: Kind, target: Named, options?: WaitOptions): Promise<void> {
    await until(
      async () => !(await this.get(kind, target)),
      () => this.describe(kind, target),
      options,
    );
  }

  /** Runs the object now, as if its timer were due, and returns that run. */
  runNow(kind: Kind, target: Named, options?: WaitOptions): Promise<RunRecord> {
    return this.#runFor({ type: 'timer' }, kind, target, options);
  }

  /** Waits for the object to settle, then throws unless a further run, which reads every child afresh, stores nothing. */
  async assertQuiet(kind: Kind, target: Named, options?: WaitOptions): Promise<void> {
    await this.settled(kind, target, options);
    const { writeCount, writes } = await this.#runFor({ type: 'manual', verify: true }, kind, target, options);
    if (writeCount === 0) return;
    throw new Error(
      `A further run of ${refOf(kind, nameOf(target))} wrote: ${writes.map(({ action, ref }) => `${ref} (${action})`).join(', ')}`,
    );
  }

  /** The object's recent runs, newest first. */
  runs(kind: Kind, target: Named): Promise<RunRecord[]> {
    return this.queue(kind).inspect.historyOf(keyOf(nameOf(target)));
  }

  /** Waits until all earlier changes have reached the queue, and nothing of this kind is waiting or running. */
  async idle(kind: Kind, options?: WaitOptions): Promise<void> {
    await this.#caughtUp(kind, options);
    const busy = async (): Promise<number> =>
      this.queue(kind)
        .inspect.status()
        .then(({ waiting, running }) => waiting + running);
    await until(
      async () => (await busy()) === 0,
      async () => `${await busy()} objects of ${kind.id} are still due`,
      options,
    );
  }

  /** The queue of the controller that reconciles this kind. @internal */
  queue(kind: Kind): WorkQueue {
    const queue = this.#queueOf(kind);
    if (queue) return queue;
    throw new SetupError(`No controller given to startCluster reconciles ${kind.kind}.`);
  }

  async describe(kind: Kind, target: Named): Promise<string> {
    const name = nameOf(target);
    const object = await this.get(kind, name);
    const shown = object && { ...object, metadata: { ...object.metadata, managedFields: undefined } };
    const runs = this.#queueOf(kind) && !this.redis.problem ? await this.runs(kind, name) : [];
    const errors = this.logs
      .filter((line) => /"level":"(error|warn)"/.test(line) && line.includes(name.namespace ?? ''))
      .slice(-3);
    return [
      `${refOf(kind, name)} ${shown ? `is:\n${(await toYaml([shown])).slice(-6000)}` : 'does not exist.'}`,
      ...(runs.length > 0
        ? ['Its recent runs, newest first:', ...runs.slice(0, 5).map((run) => JSON.stringify(run))]
        : []),
      ...(errors.length > 0 ? ['Recent errors:', ...errors.map((line) => line.trim())] : []),
    ].join('\n');
  }

  #queueOf(kind: Kind): WorkQueue | undefined {
    return [...this.queues].find(([{ resource }]) => resource.id === kind.id)?.[1];
  }

  /** A change that is still in a watch has queued nothing yet, so the queue alone would look quiet. */
  async #caughtUp(kind: Kind, options: WaitOptions | undefined): Promise<void> {
    const { name } = this.queue(kind);
    const handlers = this.engines
      .filter(isRunning)
      .flatMap(({ gateway }) => gateway?.handlers ?? [])
      .filter(({ queue }) => queue.name === name && queue.redis.prefix === this.redis.prefix);
    await Promise.all(handlers.map((handler) => caughtUp(this.kube, handler, options)));
  }

  async #runFor(cause: Cause, kind: Kind, target: Named, options?: WaitOptions): Promise<RunRecord> {
    // A run that started in this very millisecond may have read the object before the caller's last write.
    const askedAt = Date.now() + 1;
    await until(
      () => Date.now() >= askedAt,
      () => 'The clock stands still',
    );
    await this.queue(kind).request({ key: keyOf(nameOf(target)), cause });
    const find = async (): Promise<RunRecord | undefined> => {
      const [first, second] = (await this.runs(kind, target)).filter(({ startedAt }) => startedAt >= askedAt).reverse();
      // A run can leave the queue just before the request and start just after it. Its reads may then be older.
      return first && mayServe(first, cause) ? first : second;
    };
    return until(find, () => this.describe(kind, target), options);
  }
}

/** A record lists only the first few causes, and a run that was interrupted has taken its causes with it. */
function mayServe({ causes, moreCauses }: RunRecord, cause: Cause): boolean {
  return moreCauses !== undefined || causes.some(({ type }) => type === cause.type || type === 'interrupted');
}

function isObserved({ metadata, status }: WithStatus): boolean {
  return (status?.observedGeneration ?? metadata.generation) === metadata.generation;
}
