import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceContext } from '../../model/controller/life.ts';
import { keyOf, type ObjectName, plausibleName } from '../../model/resource/object.ts';
import type { WorkQueue } from '../../queue/work-queue.ts';
import { inTime } from '../../toolkit/abort.ts';
import { backoffMs } from '../../toolkit/backoff.ts';
import type { CallEnvironment } from '../gateway/handler-call.ts';
import { LongCall, ON_STOP_MS, StartCall, type Started } from './calls.ts';

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
/** With the default grace and the hand-back of runs, a stop still fits in the 30 s that a pod gets. */
const CLOSE_MS = 5000;

/** One controller's life in one worker: its start hook, then its source, and at the end whatever they left to close. */
export class Life {
  /** Why the controller's runs cannot start yet. */
  problem: string | undefined = 'starting';
  readonly #environment: CallEnvironment;
  readonly #queue: WorkQueue;
  readonly #stopping = new AbortController();
  #start: StartCall | undefined;
  #source: LongCall | undefined;
  #living: Promise<void> | undefined;

  constructor(environment: CallEnvironment, queue: WorkQueue) {
    this.#environment = environment;
    this.#queue = queue;
  }

  get name(): string {
    return this.#environment.controller.name;
  }

  /** Resolves after the hook's first attempt. One that fails is tried again, and `onStarted` hears when it has worked. */
  start(onStarted: (started: Started) => void): Promise<void> {
    const attempted = Promise.withResolvers<void>();
    this.#living = this.#live(onStarted, attempted.resolve);
    return attempted.promise;
  }

  /** `runsEnded` is awaited between stopping the source and closing the services, which runs use until their end. */
  async stop(runsEnded: Promise<unknown> | undefined): Promise<void> {
    this.#stopping.abort();
    this.#source?.end();
    if (this.problem) this.#start?.end();
    await runsEnded;
    // A source that ignores its signal may end only when its connection is closed, so it gets just a part of the time.
    await inTime(this.#living, CLOSE_MS - ON_STOP_MS);
    const closed = Promise.all([this.#start?.close(), this.#living]);
    if (!(await inTime(closed, ON_STOP_MS))) {
      const message = `The start hook, the source or an onStop function did not end within ${CLOSE_MS} ms of the last run`;
      this.#environment.log.warn({ controller: this.name }, message);
    }
  }

  async #live(onStarted: (started: Started) => void, onAttempt: () => void): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 1; !signal.aborted; failures++) {
      const call = (this.#start = new StartCall(this.#environment));
      const started = await Promise.try(() => this.#environment.controller.start?.(call)).then(
        (services) => ({ services, masker: call.masker }),
        (error: unknown) => (signal.aborted ? undefined : void call.failure('The start hook', error)),
      );
      if (started && !signal.aborted) {
        this.problem = undefined;
        onStarted(started);
        onAttempt();
        return this.#listen(started);
      }
      // The error is only in the log, since /readyz needs no token.
      this.problem = 'its start hook failed, and is being tried again';
      onAttempt();
      await call.close();
      await this.#pause(failures);
    }
  }

  /** A source that ends or fails is called again. */
  async #listen({ services, masker }: Started): Promise<void> {
    const { controller } = this.#environment;
    const { signal } = this.#stopping;
    for (let failures = 1; controller.source && !signal.aborted; failures++) {
      const call: LongCall & SourceContext = Object.assign(new LongCall({ ...this.#environment, masker }), {
        services,
      });
      const since = performance.now();
      this.#source = call;
      try {
        for await (const name of controller.source(call)) {
          await this.#wake(name, call);
          if (signal.aborted) break;
        }
      } catch (error) {
        if (!signal.aborted) call.failure('The source', error);
      }
      call.end();
      if (performance.now() - since > MAX_RETRY_MS) failures = 1;
      await this.#pause(failures);
    }
  }

  /** Waits out an outage of Redis, so that no name that was yielded is lost. */
  async #wake(target: ObjectName, { log }: LongCall): Promise<void> {
    const { controller, namespaces } = this.#environment;
    const name = plausibleName(controller.resource.scope === 'Namespaced', target);
    if (!name) return log.warn(`The source gave no valid name for a ${controller.resource.kind}, or no namespace`);
    if (name.namespace && namespaces?.includes(name.namespace) === false) return;
    for (;;) {
      try {
        return await this.#queue.request({ key: keyOf(name), cause: { type: 'source' } });
      } catch (error) {
        if (this.#stopping.signal.aborted) throw error;
        await this.#pause(1);
      }
    }
  }

  #pause(failures: number): Promise<void> {
    const { signal } = this.#stopping;
    return sleep(backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS), undefined, { signal }).catch(() => undefined);
  }
}
